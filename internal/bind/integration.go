package bind

import (
	"slices"

	"github.com/mle/mle/internal/latent"
)

// An Integration says how random effects were taken out of a likelihood.
type Integration struct {
	// Method is "exact", "quadrature" or "laplace".
	Method string
	// Error estimates how far the log-likelihood is from the true marginal one.
	Error float64
}

// Approximate reports whether the method is Laplace's, or a quadrature that could not
// reach its usual accuracy. The receiver may be nil.
func (i *Integration) Approximate() bool {
	const promised = 1e-4
	return i != nil && (i.Method == string(latent.Laplace) || !(i.Error <= promised))
}

// JoinIntegrations returns the integration of a sum of two log-likelihoods. Either may be nil.
func JoinIntegrations(a, b *Integration) *Integration {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	methods := []latent.Method{latent.Exact, latent.Quadrature, latent.Laplace}
	roughest := max(slices.Index(methods, latent.Method(a.Method)), slices.Index(methods, latent.Method(b.Method)))
	return &Integration{string(methods[roughest]), a.Error + b.Error}
}

// integral returns the engine of a model with random effects and its rows, or else nil.
func (b *Bound) integral() (*latent.Engine, Together) {
	together, _ := b.terms.Rows.(Together)
	engine, _ := together.Engine.(*latent.Engine)
	return engine, together
}

// IntegrationAt measures the integration at theta. It is nil without random effects.
func IntegrationAt(b *Bound, theta []float64) *Integration {
	engine, together := b.integral()
	if engine == nil {
		return nil
	}
	b.program.turns.Lock()
	defer b.program.turns.Unlock()
	method, size := engine.Accuracy(together.Units, theta)
	return &Integration{string(method), size}
}

// A RandomFactor is one way in which random effects group the rows.
type RandomFactor struct {
	// By names its columns, and is empty if each row has effects of its own.
	By []string `json:"by"`
	// Names are those of its random variables.
	Names  []string `json:"names"`
	Groups int      `json:"groups"`
}

// RandomFactors returns the factors of a model's random effects, in the order declared.
func RandomFactors(b *Bound) (factors []RandomFactor) {
	engine, together := b.integral()
	if engine == nil {
		return nil
	}
	for _, f := range b.program.randomFactors() {
		factor := RandomFactor{By: append([]string{}, f[0].by...), Groups: b.Rows.Len}
		if f[0].key >= 0 {
			_, last := together.Units.Range(f[0].key)
			factor.Groups = int(last) + 1
		}
		for _, e := range f {
			factor.Names = append(factor.Names, e.names...)
		}
		factors = append(factors, factor)
	}
	return factors
}

// randomFactors returns the effects that share each key.
func (prog *program) randomFactors() (factors [][]*effect) {
	for _, e := range prog.effects {
		if i := slices.IndexFunc(factors, func(f []*effect) bool { return f[0].key == e.key }); i >= 0 {
			factors[i] = append(factors[i], e)
		} else {
			factors = append(factors, []*effect{e})
		}
	}
	return factors
}
