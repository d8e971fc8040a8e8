package bind

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// inputs say which columns a model reads, and how.
type inputs struct {
	columns  []string
	columnAt []syntax.Pos // where each is first named
	coded    []bool       // whether each holds the codes of levels
	usages   map[string]usage
	coding   frame.Coding
	// recoded has, by its place, each column whose codes are not those of its own levels.
	recoded  map[int]*frame.Factor
	openEnds []openEnd
	// crossings are the interactions of factors that have empty cells, or may have.
	crossings []*crossing
	gaps
	keys

	design        frame.Design
	designColumns []designColumn

	// An error points into the model's text if it has one, and suggests these names.
	hasText                bool
	paramNames, valueNames []string
}

// rowUses lists the columns but for those that only give weights or clusters.
func (in *inputs) rowUses(kind func(name string) frame.Kind) []frame.Use {
	uses := []frame.Use{}
	for i, name := range in.columns {
		if !slices.Contains(in.columns[:i], name) && !frame.IsComputed(name) {
			uses = append(uses, frame.Use{Name: name, Kind: kind(name), OtherEnd: in.otherEnd(name)})
		}
	}
	return uses
}

// withDesignUses adds the columns of weights and clusters, unless they are computed.
func (in *inputs) withDesignUses(uses []frame.Use) []frame.Use {
	return slices.DeleteFunc(in.design.Uses(in.keyUses(uses)), func(use frame.Use) bool {
		return slices.ContainsFunc(in.designColumns, func(c designColumn) bool { return c.name == use.Name && c.value != nil })
	})
}

// kindByUsage says how to read a column whose levels are yet to be found.
func (in *inputs) kindByUsage(name string) frame.Kind { return in.usages[name].kind() }

// kindByCoding says how to read a column so that it meets the known levels.
func (in *inputs) kindByCoding(name string) frame.Kind {
	factor := frame.FactorOf(in.coding, name)
	for column, own := range in.recoded {
		if in.columns[column] == name && (!own.Numeric || own.Written != nil && (factor == nil || factor.Numeric)) {
			factor = own
		}
	}
	switch {
	case factor != nil && !factor.Numeric:
		return frame.AsText
	case factor != nil && factor.Written != nil:
		return frame.AsLevels
	}
	if _, flagged := in.flags[name]; flagged && factor == nil && in.usages[name].kind() == frame.AsLevels {
		return frame.AsLevels // only known reads it, so it may hold anything
	}
	return frame.AsNumbers
}

// factors returns the factor of each column, or nil where it holds numbers.
func (in *inputs) factors() []*frame.Factor {
	factors := make([]*frame.Factor, len(in.columns))
	for i := range in.columns {
		factors[i] = in.factorAt(i)
	}
	return factors
}

// factorAt returns the factor whose codes a column holds, or nil.
func (in *inputs) factorAt(column int) *frame.Factor {
	if factor := in.recoded[column]; factor != nil || !in.coded[column] {
		return factor
	}
	return frame.FactorOf(in.coding, in.columns[column])
}

// plainRows returns every row of the columns, with zeros in those that are absent.
func (in *inputs) plainRows(data *frame.Data, absent []string) (*frame.Rows, error) {
	rows, lacking, err := in.encode(data, absent)
	if len(lacking) > 0 {
		return nil, frame.GapError(data, lacking[0])
	}
	return rows, err
}

// newRows is plainRows for rows that were not fitted, and so may have a new level.
func (in *inputs) newRows(data *frame.Data, absent []string) (*frame.Rows, error) {
	rows, err := in.plainRows(data, absent)
	if err != nil {
		return nil, err
	}
	return rows, in.checkLevels(rows, absent)
}

// checkLevels returns an error for a row with a level, or a combination of levels, that the model lacks.
func (in *inputs) checkLevels(rows *frame.Rows, absent []string) error {
	if err := frame.CheckLevels(rows, in.factors()); err != nil {
		return err
	}
	return in.checkCells(rows, absent)
}

// codingOf returns the levels that the model finds in the data.
func (in *inputs) codingOf(data *frame.Data) (frame.Coding, error) {
	if err := in.checkColumns(data); err != nil {
		return nil, err
	}
	var coding frame.Coding
	data = in.patched(data)
	for _, name := range in.columns {
		r := in.usages[name]
		if !r.compared() && !r.factor && !r.term || frame.FactorOf(coding, name) != nil {
			continue
		}
		c, err := frame.Complete(data, name)
		switch {
		case err != nil:
			return nil, err
		case len(c.Text) > 0:
		case r.compared():
			return nil, frame.Errorf(data, "column %s holds numbers, and the model compares it with the text %q", name, r.quoted[0].Text)
		case !r.factor:
			continue
		}
		factor, err := in.newFactor(data, c, r)
		if err != nil {
			return nil, err
		}
		coding = append(coding, factor)
	}
	return coding, nil
}

// newFactor returns the levels of one of the data's columns, which the model uses as r says.
func (in *inputs) newFactor(data *frame.Data, c frame.Column, r usage) (frame.Factor, error) {
	name := c.Name
	factor := frame.NewFactor(c, frame.Padded(data, name))
	if factor.Open && (r.factor || r.term) {
		return factor, frame.Errorf(data, "column %s has more than the limit of %d levels for a factor; does it identify rows, or hold a measurement?", name, frame.MaxLevels)
	}
	if r.term && !r.factor && len(factor.Levels) == c.Len() && c.Len() > frame.MaxUnique && !frame.HasCounts(data) {
		return factor, frame.Errorf(data, "column %s differs in every row, as an identifier does; leave it out of linear, or write factor(%s) for a coefficient for each row", name, syntax.Spell(name))
	}
	for _, t := range r.quoted {
		place, found := slices.BinarySearch(factor.Levels, t.Text)
		if found {
			continue
		}
		if !frame.HasText(data, name, t.Text) {
			if !in.hasText {
				t.At = syntax.Pos{}
			}
			return factor, t.At.Errorf("%s is never %q in %s%s", syntax.Spell(name), t.Text, frame.Title(data), frame.Offer(t.Text, factor.Levels))
		}
		if !r.factor && !r.term {
			factor.Levels = slices.Insert(factor.Levels, place, t.Text)
		}
	}
	return factor, nil
}

// cell returns what a row holds in a column for a value given by hand.
func (in *inputs) cell(column int, value any) (float64, error) {
	name := in.columns[column]
	var number float64
	text, isText := value.(string)
	switch v := reflect.ValueOf(value); {
	case v.CanFloat():
		number = v.Float()
	case v.CanInt():
		number = float64(v.Int())
	case v.CanUint():
		number = float64(v.Uint())
	case !isText:
		return 0, fmt.Errorf("%s is %v, want a number or a string", syntax.Spell(name), value)
	}
	switch factor := in.factorAt(column); {
	case in.isFlag(column):
		return 1, nil
	case !in.coded[column] && isText:
		return 0, fmt.Errorf("want a number for %s, not the text %q", syntax.Spell(name), text)
	case !in.coded[column]:
		return number, nil
	case factor == nil: // only a report names it
		return in.usages[name].place(text), nil
	default:
		if !isText {
			text = frame.LevelName(number)
		}
		if code := slices.Index(factor.Levels, text); code >= 0 {
			return float64(code), nil
		} else if !factor.Open {
			return 0, frame.UnseenLevel(factor, text)
		}
		return frame.OtherCode(factor), nil
	}
}

// checkColumns checks that the data has rows, and the formula's columns.
func (in *inputs) checkColumns(data *frame.Data) error {
	// Without text there is nothing for an error to point at.
	if data != nil && in.hasText {
		names := data.Names()
		for i, name := range in.columns {
			if !slices.Contains(names, name) && !frame.IsComputed(name) {
				return in.missing(name, in.columnAt[i], data)
			}
		}
		for _, k := range in.all() {
			if i := slices.IndexFunc(k.names, func(name string) bool { return !slices.Contains(names, name) }); i >= 0 {
				return in.missing(k.names[i], k.at, data)
			}
		}
		for _, c := range in.designColumns {
			if c.value == nil && !slices.Contains(names, c.name) {
				return in.missing(c.name, c.at, data)
			}
		}
	}
	_, err := frame.Len(data)
	return err
}

func (in *inputs) missing(name string, at syntax.Pos, data *frame.Data) error {
	names := data.Names()
	hint := syntax.Suggest(name, slices.Concat(names, in.paramNames, in.valueNames, []string{"pi", "inf"}))
	if slices.Contains(in.valueNames, name) {
		return at.Errorf("%s is needed before it has a value on this row; previous(%[1]s, first) is its value on the row before", syntax.Spell(name))
	}
	if hint == "" {
		const most = 12
		separator := ", which has "
		for _, n := range names[:min(most, len(names))] {
			hint, separator = hint+separator+syntax.Spell(n), ", "
		}
		if len(names) > most {
			hint += ", …"
		}
	}
	return at.Errorf("%s is not declared in the model, and is not a column of %s%s", syntax.Spell(name), frame.Title(data), hint)
}
