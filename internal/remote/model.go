package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/sqltext"
	"github.com/mle/mle/model"
)

const (
	// mostSums in one statement are within what both engines allow.
	mostSums = 1500
	// mostVariables have a Hessian that is still cheap to hold.
	mostVariables = 1200
)

// A Model is one whose log-likelihood the database sums.
type Model struct {
	// Sample is the model bound to the sample, and Check what a scan has found of all rows.
	Sample *model.Bound
	*Check
	Table *Table

	stated  model.Model
	total   *expr.Total
	forms   [2]*expr.Pushed // quick and careful
	history *history
}

// A Check has counts of all rows. Those of weight 0 are Skipped, and in no other count.
type Check struct {
	Rows, Skipped, OpenEnded int
	// Weight is the total, and Censored counts observations.
	Weight, Censored float64
	// EffectiveClusters is Kish's (Σ size)²/Σ size².
	Clusters          int
	EffectiveClusters float64

	// bad is a row that the sample must have if binding is to judge all rows, or is empty.
	bad string
}

// Push checks a model on all rows, and readies it to be summed. The error is a [Refusal] if it cannot be.
func (t *Table) Push(ctx context.Context, m model.Model) (*Model, error) {
	// Binding refuses a bad row in its own words, or finds in it a level that the sample lacked.
	const mostLevelsFound = 8
	for range mostLevelsFound {
		pushed, err := t.bind(ctx, m)
		if err != nil {
			return nil, err
		}
		switch grown, err := pushed.check(ctx); {
		case err != nil:
			return nil, err
		case pushed.bad != "":
		case grown:
			return pushed.rebound(ctx)
		default:
			pushed.history = t.historyOf(pushed)
			return pushed, nil
		}
	}
	return nil, &Refusal{errors.New("a sample does not show which of its levels the rows read")}
}

// rebound returns the same model on the sample as it now is.
func (m *Model) rebound(ctx context.Context) (*Model, error) {
	again, err := m.Table.bind(ctx, m.stated)
	if err != nil {
		return nil, err
	}
	again.Check = m.Check
	again.history = m.Table.historyOf(again)
	return again, nil
}

func (t *Table) bind(ctx context.Context, m model.Model) (*Model, error) {
	sample, err := t.Sample(ctx)
	if err != nil {
		return nil, err
	}
	pushed := &Model{Table: t, stated: m}
	if pushed.Sample, err = m.Bind(sample); err != nil {
		return nil, err
	}
	if err := pushed.compile(); err != nil {
		return nil, &Refusal{err}
	}
	return pushed, nil
}

// compile returns an error that says why the model cannot be summed.
func (m *Model) compile() (err error) {
	b := m.Sample
	if m.total, err = bind.Summable(b); err != nil {
		return err
	}
	for _, step := range bind.Breaks(b, b.Rows) {
		if !step.Periodic {
			return fmt.Errorf("its likelihood has steps or kinks in %s", b.Names[step.Param])
		}
	}
	for i := range m.forms {
		if m.forms[i], err = m.total.Push(expr.Data{Rows: b.Rows.Len, Columns: b.Rows.Columns}, i == 1); err != nil {
			return err
		}
		if n := m.forms[i].Variables(); n > mostVariables {
			return fmt.Errorf("it has %d coefficients, past the limit of %d", n, mostVariables)
		}
	}
	_, _, err = m.row()
	return err
}

// row returns a new builder, with the model's row in it.
func (m *Model) row() (relation, *bind.SQLRow, error) {
	r := m.Table.keptRows()
	row, err := bind.RowSQL(m.Sample, r.Builder, r.cell)
	return r, row, err
}

// checkSQL returns the statement for a [Check], with witnesses of the further tests too.
func (m *Model) checkSQL(further func(relation) []sqltext.Value) string {
	r, row, _ := m.row()
	count := func(test, each sqltext.Value) sqltext.Value {
		return r.Of("sum(CASE WHEN $0 > 0 AND $1 THEN $2 ELSE 0 END)", row.Weight, test, each)
	}
	always, one, observations := r.Of("TRUE"), r.Number(1), row.Weight
	if m.Sample.Rows.Sampling {
		observations = one
	}
	sums := []sqltext.Value{count(always, one), count(always, row.Weight), count(r.Any(row.Censored...), observations), count(r.Any(row.OpenEnded...), one)}
	witnesses := r.witnesses(append([]sqltext.Value{r.Any(row.Bad...)}, further(r)...))
	return r.byCluster(row.Cluster, slices.Concat(sums, witnesses), func(b *sqltext.Builder) (outputs []sqltext.Value) {
		for i := range sums {
			outputs = append(outputs, b.Of("sum($0)", b.Output(i)))
		}
		outputs = append(outputs, b.Of("count(nullif($0, 0))", b.Output(0)), b.Of("sum($0 * $0)", b.Output(1)))
		for i := range witnesses {
			outputs = append(outputs, b.Of("min($0)", b.Output(len(sums)+i)))
		}
		return outputs
	})
}

// check makes the model's check, unless an earlier model's was the same. It reports whether the sample has grown.
func (m *Model) check(ctx context.Context) (grown bool, err error) {
	t := m.Table
	t.mu.Lock()
	defer t.mu.Unlock()
	key := m.checkSQL(func(relation) []sqltext.Value { return nil })
	if m.Check = t.checks[key]; m.Check != nil {
		return len(t.sampleCounts) > m.Sample.Rows.Len+m.Sample.Rows.Skipped, nil
	}
	const firstWitness = 6
	var witnesses []string
	err = t.tallied(ctx, "checking the rows", m.checkSQL(t.unseenExtremes), func(r record) bool {
		m.Check = &Check{Rows: int(r.number(0)), Weight: r.number(1), Censored: r.number(2), OpenEnded: int(r.number(3)), bad: r.text(firstWitness)}
		if m.Sample.Rows.Clusters != nil {
			m.Clusters, m.EffectiveClusters = int(r.number(4)), max(2, m.Weight*m.Weight/r.number(5))
		}
		for i := firstWitness; i < len(r)-2; i++ {
			if row := r.text(i); row != "" && !slices.Contains(witnesses, row) {
				witnesses = append(witnesses, row)
			}
		}
		return true
	})
	if err != nil {
		return false, err
	}
	if err := t.addWitnesses(witnesses); err != nil {
		return false, err
	}
	m.Skipped, t.checks[key] = t.whole.rows-m.Rows, m.Check
	return len(witnesses) > 0, nil
}

// historyOf returns the scans that have been made for a model, also when it was bound before.
func (t *Table) historyOf(m *Model) *history {
	r, row, _ := m.row()
	// Terms for no row are not in the text, so a model that has them shares its scans with no other.
	var self string
	if m.hasOnce() {
		self = fmt.Sprintf("%T %[1]p", m.stated)
	}
	key := self + strings.Join(m.Sample.Names, "\n") + m.total.Key() + r.Write(sqltext.Select{Outputs: append(row.Columns, row.Weight)})
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.histories[key] == nil {
		t.histories[key] = &history{doubt: 1}
	}
	return t.histories[key]
}
