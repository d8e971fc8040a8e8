package bind

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A block is parameters that share a name: a vector, one for each level of a
// column, or the coefficients of linear.
type block struct {
	labels  []string
	entries []expr.Expr
	domain  constraint.Domain
	shape   string
	// column is set if each row has its own entry. It is the first of the columns that
	// share the levels, and own has the row's entry by each of them.
	column string
	own    map[string]expr.Expr
	// open is set in a draft if the labels depend on levels.
	open bool
	// rows is set for a matrix. It may hold constants, and an entry twice.
	rows [][]expr.Expr
	// omitted says, by its bare label, why a level or a cell of linear has no entry.
	omitted map[string]string
}

func (k *block) omit(label, reason string) {
	if k.omitted == nil {
		k.omitted = map[string]string{}
	}
	k.omitted[bare(label)] = reason
}

func (k *block) example() string {
	if k.column != "" {
		return syntax.Spell(k.column)
	}
	return k.labels[0]
}

// grow adds an entry to a block, and returns it.
func (b *builder) grow(k *block, label string) expr.Expr {
	e := b.nextParam(k.domain)
	k.labels, k.entries = append(k.labels, label), append(k.entries, e)
	return e
}

// addBlock declares a block that has all its entries.
func (b *builder) addBlock(name syntax.Token, k *block, space *constraint.Space, start []float64) {
	b.checkRoom(name.At, 0)
	b.declare(name, 0).block, b.blocks = k, append(b.blocks, k)
	space.Labels = slices.Clip(k.labels)
	b.addParam(Param{Name: name.Text, Block: space, Start: start})
}

// addVector declares name[size], or name[column] with one column or more.
func (b *builder) addVector(x *syntax.Node, d stated) *block {
	k, size, own := &block{domain: d.domain, shape: d.shape}, x.Parts[0], shapes[d.shape]
	switch {
	case own.fill != nil && len(x.Parts) > 1:
		x.Parts[1].Begins().Failf("%s is square, so it takes one size", own.noun)
	case own.fill != nil:
		own.fill(b, k, b.sizeOf(x, "the number of rows, a whole number from 1 up"), x.At)
	case b.isColumn(size) || len(x.Parts) > 1:
		codes, levels := b.sharedLevels(x.Parts)
		k.column, k.open, k.own = size.Text, b.levelsUnknown, map[string]expr.Expr{}
		for i, column := range x.Parts {
			k.own[column.Text] = b.g.Pick(codes[i], b.size, len(levels), 0, signOf(d.domain))
		}
		for _, level := range levels {
			b.grow(k, level)
		}
		b.levelParams += len(levels)
	default:
		for i := range b.sizeOf(x, "the number of entries, a whole number from 1 up, or a column whose levels they are") {
			b.grow(k, strconv.Itoa(i+1))
		}
	}
	var start []float64
	switch {
	case d.start == nil && own.start != nil:
		start = own.start(len(k.rows))
	case !k.open:
		start = d.startOf(x.Token, len(k.labels))
	}
	b.addBlock(x.Token, k, own.space(k), start)
	return k
}

// sizeOf returns the number in the declaration name[number].
func (b *builder) sizeOf(x *syntax.Node, want string) int {
	n, ok := b.g.Constant(b.expression(x.Parts[0]))
	if !ok || !(n >= 1) || n != math.Floor(n) {
		x.Parts[0].Begins().Failf("want %s", want)
	}
	b.checkRoom(x.At, int(min(n, maxParams+1)))
	return int(n)
}

// entry returns the expression for name[label]. Every index is resolved here.
func (b *builder) entry(x *syntax.Node) expr.Expr {
	d, label := b.declared[x.Text], x.Parts[0]
	switch {
	case d == nil:
		x.At.Failf("%s is not declared above as a vector%s", syntax.Spell(x.Text), syntax.Suggest(x.Text, b.paramNames))
	case d.block == nil:
		x.At.Failf("%s is a single value, and has no entries", syntax.Spell(x.Text))
	}
	k := d.block
	d.used = true
	if own, ok := k.own[label.Text]; ok && label.IsName() {
		b.mentions[own]++
		return own
	}
	if e, ok := k.cell(label); ok {
		b.mentions[e]++
		return e
	}
	if e, ok := b.entryByState(x, k); ok {
		return e
	}
	i := k.find(label)
	switch {
	case i < 0 && k.open:
		i = len(k.entries)
		b.grow(k, label.Text)
	case i < 0 && label.IsName() && k.column == "" && k.labels[0] == "1":
		label.At.Failf(`want a number from 1 to %d; for each row's own entry, declare "param %s[%s]"`, len(k.labels), syntax.Spell(x.Text), syntax.Spell(label.Text))
	case i < 0:
		label.At.Failf("%s has no entry %s%s", syntax.Spell(x.Text), label.Label, b.whyNoEntry(k, label.Text))
	}
	b.mentions[k.entries[i]]++
	return k.entries[i]
}

// bare drops the quotes and spaces that a label may be written with.
var bare = strings.NewReplacer(" ", "", `"`, "", "`", "").Replace

// find returns the place of the one entry that a label names, or -1.
func (k *block) find(label *syntax.Node) int {
	text := label.Text
	if v, err := strconv.ParseFloat(text, 64); err == nil && !slices.Contains(k.labels, text) {
		text = frame.LevelName(v)
	}
	if i := slices.Index(k.labels, text); i >= 0 {
		return i
	}
	text = bare(text)
	alike := func(l string) bool { return bare(l) == text }
	if i := slices.IndexFunc(k.labels, alike); i >= 0 && !slices.ContainsFunc(k.labels[i+1:], alike) {
		return i
	}
	return -1
}

func (b *builder) whyNoEntry(k *block, label string) string {
	if reason, ok := k.omitted[bare(label)]; ok {
		return ": " + reason
	}
	if k.column != "" {
		if hint := syntax.Suggest(label, slices.Sorted(maps.Keys(k.own))); hint != "" {
			return hint
		}
		if syntax.Spell(label) == label && syntax.Nearest(label, k.labels) == "" {
			return frame.Offer(label, k.labels) + "; if it is a column with the same levels, declare the vector with [" + syntax.Spell(k.column) + ", " + label + "]"
		}
	}
	return frame.Offer(label, k.labels)
}

// withBlockEntries returns es with a row's own entry, if it has one use, replaced by all
// of its block. That use is then counted for each.
func (b *builder) withBlockEntries(es []expr.Expr) []expr.Expr {
	for _, k := range b.blocks {
		chosen := false
		for _, own := range k.own {
			for _, e := range k.entries {
				b.mentions[e] += b.mentions[own]
			}
			chosen = chosen || slices.Contains(es, own)
		}
		if chosen {
			es = slices.Concat(es, k.entries)
		}
	}
	return es
}
