package mle

import (
	"context"
	"math"
	"strings"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/model"
)

// An Effect is what the data tell of one random variable, with the parameters at their estimates.
//
//	Name          string
//	By            []string    // the columns of its groups, or none if each row has its own
//	Groups        [][]string  // each one's values in those columns, or its row's number from 1
//	Mean, SD      []float64   // of each group's value, given the data
//	Probabilities [][]float64 // in their place for a categorical variable: by class, then by group
//	Least, Greatest float64 // the limits of its values, which may be infinite
//
// The groups are in the order in which the data first has them.
type Effect = bind.Effect

// Effects has each random variable, in the order declared.
type Effects []Effect

// ErrNoEffects is the error of [Result.Effects] for a model without random effects.
var ErrNoEffects = bind.ErrNoEffects

// Effects returns each group's random effects. The data must be those that were fitted.
// Under Laplace's approximation, they come from the Normal distribution about the mode.
func (r *Result) Effects(ctx context.Context, data *model.Data) (_ Effects, err error) {
	defer panics.Catch[*model.PanicError](&err)
	if err := r.usable(); err != nil {
		return nil, err
	}
	top, err := r.top(ctx, data, 0)
	if err != nil {
		return nil, err
	}
	return top.Problem().EffectsAt(r.Estimates)
}

// Table returns a row for each variable and group, with the columns name, by, group, mean and sd.
// A categorical variable has a row for each class, called P(c=1) and so on, whose mean is its probability.
func (es Effects) Table() *model.Data {
	var names, bys, groups []string
	var means, sds []float64
	for _, e := range es {
		by := strings.Join(e.By, ", ")
		if len(e.By) == 0 {
			by = "row"
		}
		for i, group := range e.Groups {
			add := func(name string, mean, sd float64) {
				names, bys, groups = append(names, name), append(bys, by), append(groups, strings.Join(group, ", "))
				means, sds = append(means, mean), append(sds, sd)
			}
			for class, p := range e.Probabilities {
				add(bind.ChanceName(e.Name, class+1), p[i], math.NaN())
			}
			if e.Probabilities == nil {
				add(e.Name, e.Mean[i], e.SD[i])
			}
		}
	}
	return model.Table(model.Text("name", names), model.Text("by", bys), model.Text("group", groups), model.Numbers("mean", means), model.Numbers("sd", sds))
}

// An Audience says whose random effects a prediction has. Values and probabilities are means
// over those effects, and quantiles and log-densities are those of a new observation.
type Audience = bind.Audience

const (
	// Known gives a group that was fitted its own effects, with their uncertainty. Any other
	// is a new one from the population, as are all if the data lacks the groups' column.
	Known Audience = bind.Known
	// Population takes every row for one of a new group, and so averages over all groups.
	Population Audience = bind.Population
	// Typical holds each continuous effect at its median, and averages over discrete ones.
	Typical Audience = bind.Typical
)
