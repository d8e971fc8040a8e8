package verify

import "testing"

func TestDecide(t *testing.T) {
	probes := func(outcomes ...outcome) (rs []probe) {
		for i := 0; i < len(outcomes); i += 2 {
			rs = append(rs, probe{{outcome: outcomes[i]}, {outcome: outcomes[i+1]}})
		}
		return rs
	}
	for name, tc := range map[string]struct {
		evidence
		want Status
	}{
		"a bowl":                       {evidence{stationary: true}, Converged},
		"a slope":                      {evidence{}, NotConverged},
		"a kink":                       {evidence{stationary: true, rough: []int{0}}, Converged},
		"a curved valley":              {evidence{stationary: true, probes: probes(falls, falls)}, Converged},
		"against a bound":              {evidence{stationary: true, probes: probes(blocked, falls)}, Converged},
		"falls round a slope":          {evidence{probes: probes(falls, falls)}, NotConverged},
		"a side unknown":               {evidence{stationary: true, probes: probes(unknown, falls)}, NotConverged},
		"level, and a side unknown":    {evidence{stationary: true, probes: probes(unknown, stays)}, NotConverged},
		"a ridge":                      {evidence{stationary: true, probes: probes(falls, falls, stays, stays)}, NotIdentified},
		"a ridge from a bound":         {evidence{stationary: true, probes: probes(blocked, stays)}, NotIdentified},
		"a visible runaway":            {evidence{probes: probes(falls, rises)}, NoMaximum},
		"a deep runaway":               {evidence{stationary: true, probes: probes(stays, falls)}, NoMaximum},
		"a runaway outranks a ridge":   {evidence{stationary: true, probes: probes(stays, stays, falls, stays)}, NoMaximum},
		"an infinite likelihood":       {evidence{unbounded: true}, NoMaximum},
		"a higher point voids a probe": {evidence{stationary: true, improvable: true, probes: probes(stays, falls)}, NotConverged},
		"a climb to a level top":       {evidence{stationary: true, probes: probes(stays, stays), climbs: []side{{}}}, NoMaximum},
		"a climb to a true top":        {evidence{stationary: true, probes: probes(falls, falls), climbs: []side{{}}}, Converged},
		"a runaway near overflow":      {evidence{probes: probes(falls, rises), extremeData: true}, NotConverged},
		"a wall is no edge":            {evidence{stationary: true, rough: []int{0}, walls: []int{0}}, NotConverged},
		"noise voids a bowl":           {evidence{stationary: true, noisy: true}, NotConverged},
	} {
		if got := decide(tc.evidence); got != tc.want {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
