package model

import (
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A tree collects the statements that a model composed in Go stands for. They are
// those that its text would have, so both are built, and saved, in one way.
type tree struct {
	bind.Spec
	design     frame.Design
	trials     *syntax.Node // or nil
	usesTrials bool
	response   string // of the first Go function
	depth      int
	measured   []string          // the lines that are counted once
	arguments  map[string]string // those of an Observed that no law has taken yet
}

// maxDepth bounds the nesting of laws, each level of which multiplies the work.
const maxDepth = 8

// compile returns the model that lower writes.
func compile(lower func(*tree)) (_ *Formula, err error) {
	defer syntax.Catch(&err)
	t := &tree{Spec: bind.Spec{Statements: make([]*syntax.Statement, 0, 8)}}
	lower(t)
	for _, line := range t.measured {
		t.addOnce(line)
	}
	for i, column := range []string{t.design.Weight, t.design.SamplingWeight, t.design.Cluster} {
		if column != "" {
			kinds := [...]syntax.StatementKind{syntax.WeightStatement, syntax.SamplingStatement, syntax.ClusterStatement}
			t.add(kinds[i], nil, syntax.Column(column))
		}
	}
	return bind.Compile(&t.Spec)
}

// addOnce adds a line with ~ that is counted once.
func (t *tree) addOnce(line string) {
	parsed := syntax.Parse(line)
	if len(parsed) != 1 || parsed[0].Kind != syntax.DistributionStatement || parsed[0].Where != nil {
		failf("Measured has %q, want one line such as \"4.2 ~ normal(background, 0.6)\"", line)
	}
	parsed[0].Once = true
	t.Statements = append(t.Statements, parsed[0])
}

// failf abandons a call of compile.
func failf(format string, args ...any) { syntax.Pos{}.Failf(format, args...) }

func (t *tree) add(kind syntax.StatementKind, name, value *syntax.Node) *syntax.Statement {
	s := &syntax.Statement{Kind: kind, Names: []*syntax.Node{name}, Value: value}
	t.Statements = append(t.Statements, s)
	return s
}

func (t *tree) law(l Law, suffix string) *syntax.Node {
	switch {
	case l == nil:
		failf("a distribution is missing")
	case t.depth == maxDepth:
		failf("distributions are nested too deeply")
	}
	t.depth++
	defer func() { t.depth-- }()
	return l.lower(t, suffix)
}

func usesOf(compile func() (*Formula, error)) []Use {
	f, err := compile()
	if err != nil {
		return []Use{} // Bind reports it
	}
	return f.Uses()
}

func bindTo(data *Data, compile func() (*Formula, error)) (*Bound, error) {
	f, err := compile()
	if err != nil {
		return nil, err
	}
	return f.Bind(data)
}
