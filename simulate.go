package mle

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/model"
)

// ErrNoRefit is wrapped by the error that comes with draws which are right, but which
// their own model cannot read, as when its censoring cannot be undone.
var ErrNoRefit = errors.New("the same model cannot be fitted to these draws")

// SimulateUses lists the columns that [Result.Simulate] reads.
func (r *Result) SimulateUses() []model.Use { return r.fitted.DrawUses() }

// Simulate returns a table with the columns of the model, and n draws from the
// fit for each row of data, or n in all if that is nil. A row keeps its covariates and
// truncation; no draw is censored or binned. The fit must be a verified maximum.
//
// A series is drawn step by step: only the rows at its end that lack the response, if the data
// has any such, and else all. The column draw then tells the n copies apart. With nil for
// data, there is one series of n rows.
//
// Each group gets new random effects, in each of the n copies.
//
// If the same model cannot be fitted to the draws, they come with an error that wraps
// [ErrNoRefit]. With any other error, the table is nil.
func (r *Result) Simulate(ctx context.Context, data *model.Data, n int, seed uint64) (*model.Data, error) {
	draws, err := r.simulate(ctx, data, n, newRand(seed, 0))
	if err != nil {
		return nil, err
	}
	return draws, r.checkRefit(draws)
}

// checkRefit returns an error if the model cannot be fitted to a table of its own draws.
func (r *Result) checkRefit(draws *model.Data) error {
	var absent []string
	for _, use := range r.Model().Uses() {
		if use.Name != "" && !slices.Contains(draws.Names(), use.Name) {
			absent = append(absent, use.Name)
		}
	}
	if absent != nil {
		return fmt.Errorf("%w, which lack %s: every draw is exact and counts once, "+
			"and the model's columns cannot say so; to fit the draws, remove the model's censoring or weight", ErrNoRefit, strings.Join(absent, ", "))
	}
	// Only a quoted value can be missed, as is "alive" when no draw is censored.
	saved := r.fitted.Save()
	if !strings.Contains(saved.Source, `"`) {
		return nil
	}
	m, err := saved.Parse()
	if err == nil {
		_, err = m.Bind(draws)
	}
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("%w (%s); no draw is censored, so fit them without any censoring clause", ErrNoRefit, reason)
	}
	return nil
}

func (r *Result) simulate(ctx context.Context, data *model.Data, n int, rng *rand.Rand) (*model.Data, error) {
	if err := r.usable(); err != nil {
		return nil, err
	}
	return r.fitted.Draw(ctx, data, r.Estimates, n, rng)
}

// newRand returns one of a seed's independent streams.
func newRand(seed uint64, stream int) *rand.Rand {
	var key [32]byte
	for i := range 8 {
		key[i], key[8+i] = byte(seed>>(8*i)), byte(uint64(stream)>>(8*i))
	}
	return rand.New(rand.NewChaCha8(key))
}

// SimulateUses lists the columns that [Groups.Simulate] reads.
func (gs *Groups) SimulateUses() []model.Use { return gs.uses((*Result).SimulateUses) }

// Simulate is [Result.Simulate] with each row's own group's fit. If data is nil, there
// are n draws for every group. The table begins with the columns of By.
func (gs *Groups) Simulate(ctx context.Context, data *model.Data, n int, seed uint64) (*model.Data, error) {
	given := data != nil
	if !given {
		data = gs.keys()
	}
	if len(data.Columns) > 0 && (n < 1 || n > frame.MaxSimulated/max(1, data.Columns[0].Len())) {
		return nil, fmt.Errorf("the number of draws is %d for each row or group, want 1 or more, and at most %d in all", n, frame.MaxSimulated)
	}
	draws, err := gs.each(ctx, data, n, func(i int, rows *model.Data) (*model.Data, error) {
		if !given {
			rows = nil
		}
		return gs.Groups[i].Fit.simulate(ctx, rows, n, newRand(seed, i))
	})
	if err != nil {
		return nil, err
	}
	verified := slices.IndexFunc(gs.Groups, func(g Group) bool { return g.Err == nil })
	return draws, gs.Groups[verified].Fit.checkRefit(draws)
}
