package model

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// variants are the compiled forms of one model, for the codings that it has met.
type variants struct {
	build func(c Coding, drafting bool) (*Formula, error)

	mu    sync.Mutex
	known map[string]func() (*Formula, error)
}

// draft returns the model as far as it can be built without data.
func draft(build func(c Coding, drafting bool) (*Formula, error)) (*Formula, error) {
	f, err := build(nil, true)
	if err == nil && f.draft {
		f.variants = &variants{build: build, known: map[string]func() (*Formula, error){}}
	}
	return f, err
}

func (v *variants) with(c Coding) (*Formula, error) {
	var key []byte
	for _, f := range c {
		key = fmt.Appendf(key, "%q%t%t%q%q", f.Column, f.Numeric, f.Open, f.Levels, f.Written)
	}
	v.mu.Lock()
	get := v.known[string(key)]
	if get == nil {
		if len(v.known) == maxVariants {
			clear(v.known)
		}
		get = sync.OnceValues(func() (*Formula, error) {
			f, err := v.build(c.clone(), false)
			if err == nil {
				f.variants = v
			}
			return f, err
		})
		v.known[string(key)] = get
	}
	v.mu.Unlock()
	return get()
}

// WithCoding returns the model with the levels of an earlier fit, as
// [Bound.Coding] has them. It has the same parameters on any rows. Those need not
// hold every level or quoted value, but a level that is new is an error.
func (f *Formula) WithCoding(c Coding) (*Formula, error) {
	if f.variants == nil {
		if len(c) > 0 {
			return nil, errors.New("there are levels for a model that has no factor or text")
		}
		return f, nil
	}
	for i := range c {
		if err := c[i].check(); err != nil {
			return nil, err
		}
	}
	f, err := f.variants.with(c)
	if err != nil {
		return nil, err
	}
	for i, name := range f.columns {
		if f.coded[i] && c.find(name) == nil {
			return nil, fmt.Errorf("the levels of %s are missing", spell(name))
		}
	}
	return f, nil
}

// codingOf returns the levels that a draft finds in the data.
func (f *Formula) codingOf(data *Data) (Coding, error) {
	var coding Coding
	for _, name := range f.columns {
		r := f.readings[name]
		if !r.compared() && !r.factor && !r.term || coding.find(name) != nil {
			continue
		}
		c, err := data.filled(name)
		switch {
		case err != nil:
			return nil, err
		case len(c.Text) > 0:
		case r.compared():
			return nil, data.errorf("column %s holds numbers, and the model compares it with the text %q", name, r.quoted[0].text)
		case !r.factor:
			continue
		}
		factor := newFactor(c, data.padded(name))
		if factor.Open && (r.factor || r.term) {
			return nil, data.errorf("column %s has more than the limit of %d levels for a factor; does it identify rows, or hold a measurement?", name, maxLevels)
		}
		if r.term && !r.factor && len(factor.Levels) == c.Len() && c.Len() > maxUnique {
			return nil, data.errorf("column %s differs in every row, as an identifier does; leave it out of linear, or write factor(%s) for a coefficient for each row", name, spell(name))
		}
		for _, t := range r.quoted {
			place, found := slices.BinarySearch(factor.Levels, t.text)
			if found {
				continue
			}
			if !data.holds(name, t.text) {
				return nil, f.errorAt(t.at, "%s is never %q in %s%s", spell(name), t.text, data.title(), offer(t.text, factor.Levels))
			}
			if !r.factor && !r.term {
				factor.Levels = slices.Insert(factor.Levels, place, t.text)
			}
		}
		coding = append(coding, factor)
	}
	return coding, nil
}

// holds reports whether a column has the text, here or in the table or file that
// this was selected from.
func (d *Data) holds(name, text string) bool {
	c, _ := d.Column(name)
	return slices.Contains(c.Text, text) ||
		d.Source != nil && slices.Contains(d.Source.Levels[name], text) ||
		d.whole != nil && d.whole.holds(name, text)
}

// cell returns what a row holds in a column for a value given by hand.
func (f *Formula) cell(column int, value any) (float64, error) {
	name := f.columns[column]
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
		return 0, fmt.Errorf("%s is %v, want a number or a string", spell(name), value)
	}
	switch factor := f.coding.find(name); {
	case f.draft && (f.coded[column] || isText && f.readings[name].term):
		return 0, nil
	case !f.coded[column] && isText:
		return 0, fmt.Errorf("want a number for %s, not the text %q", spell(name), text)
	case !f.coded[column]:
		return number, nil
	case factor == nil: // only a report names it
		return f.readings[name].place(text), nil
	default:
		if !isText {
			text = levelName(number)
		}
		if code := slices.Index(factor.Levels, text); code >= 0 {
			return float64(code), nil
		} else if !factor.Open {
			return 0, factor.unseen(text)
		}
		return factor.other(), nil
	}
}
