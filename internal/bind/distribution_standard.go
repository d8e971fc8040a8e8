package bind

import (
	"math"

	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
)

// mostRemembered bounds the quantiles that are kept.
const mostRemembered = 128

// standardQuantiles remembers a standard member's quantiles by the logs of both tails.
type standardQuantiles struct {
	member *Distribution
	found  []struct{ lp, lq, z float64 }
}

func (s *standardQuantiles) at(lp, lq float64) float64 {
	for _, q := range s.found {
		if q.lp == lp && q.lq == lq {
			return q.z
		}
	}
	z := s.member.quantile(lp, lq)
	if len(s.found) < mostRemembered {
		s.found = append(s.found, struct{ lp, lq, z float64 }{lp, lq, z})
	}
	return z
}

// rescaledQuantile returns false where the standard quantile is beyond the range
// of a float64, as the row's own need not be.
func (n *instance) rescaledQuantile(lp, lq float64) (float64, bool) {
	n.loadArgs()
	s := n.law.locationScale.Standard
	if n.standard == nil {
		member, err := memberOf(n.law.locationScale, s.Member(n.args[s.Shape]))
		if err != nil {
			return 0, false
		}
		n.standard = &standardQuantiles{member: member}
	}
	z := n.standard.at(lp, lq)
	size := math.Abs(z)
	return s.Place(z, n.args), size < 1e300 && (size > 1e-300 || s == family.LocationScaleShape)
}

// memberOf returns a family's distribution at theta.
func memberOf(f *family.Family, theta []float64) (*Distribution, error) {
	formula, err := OfFamily(f)
	if err != nil {
		return nil, err
	}
	b, err := formula.Bind(frame.Saved(nil, nil))
	if err != nil {
		return nil, err
	}
	return b.Outcomes[0].At(theta, nil)
}
