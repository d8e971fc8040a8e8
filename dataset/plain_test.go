package dataset

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestDecimalsAreCorrectlyRounded(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	read := func(cell string) bool {
		got, end := decimalAt([]byte(cell+"\n"), 0, '.')
		if math.IsNaN(got) {
			return false
		}
		if want, err := strconv.ParseFloat(cell[:end], 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s, up to %d: got %v, want %v, %v", cell, end, got, want, err)
		}
		return end == len(cell)
	}
	for _, cell := range []string{"-0", "0e999", "1.", "1e", "1e+", "1e1000", "1e-320", "9007199254740993", "9999999999999999999e280",
		"18446744073709551616", "1.8446744073709551616", "0.99999999999999999", "1e23", "1.5:", "1.5/", "1.5\xb5"} {
		read(cell)
	}
	const trials = 30_000
	usual := 0
	for range trials {
		usual += count(read(strconv.FormatFloat(rng.NormFloat64(), 'f', -1, 64)))
		read(strconv.FormatFloat(1e3*rng.NormFloat64(), "ef"[rng.IntN(2)], rng.IntN(16), 64))
		x := math.Float64frombits(rng.Uint64N(0x7fe << 52))
		read(strconv.FormatFloat(-x, 'e', rng.IntN(21), 64))
		tie := new(big.Float).SetPrec(60).Add(big.NewFloat(x), big.NewFloat(math.Nextafter(x, math.Inf(1))))
		read(tie.SetMantExp(tie, -1).Text('e', 18))
	}
	if usual < 0.99*trials {
		t.Errorf("read %d of %d usual numbers", usual, trials)
	}
}

func TestPlainRowsAreSplitAsAnyOther(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"1", "234", ".", "-", "e", ",", ";", ";", `"`, `"`, `""`, " ", "\r", "\n", `\`, "é", "12345678"}
	plainRows := 0
	for range 200_000 {
		var text strings.Builder
		for range rng.IntN(9) {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}
		text.WriteString("\n")
		n := []notation{withPoint, withComma, {mark: '.', unsure: true}}[rng.IntN(3)]
		plain := plainScanner{dialect{';', rng.IntN(2) == 0}, n, []bool{rng.IntN(2) == 0, true}, make([]string, 2), make([]float64, 2), nil}
		length := plain.split([]byte(text.String()))
		if length == 0 {
			continue
		}
		plainRows++
		s := scanner{text: text.String(), dialect: plain.dialect}
		r, err := s.next()
		if err != nil || s.line != 1 || length+len(s.text) != text.Len() ||
			!slices.EqualFunc(r.cells, plain.cells, func(a, b string) bool { return trim(a) == trim(b) }) {
			t.Fatalf("%q: got %q, want %q, %v", &text, plain.cells, r.cells, err)
		}
		for i, got := range plain.numbers {
			if want, ok := n.parse(trim(r.cells[i])); !math.IsNaN(got) && (!ok || got != want) {
				t.Fatalf("%q in %+v: got %v, want %v, %v", &text, n, got, want, ok)
			}
		}
	}
	if plainRows < 10_000 {
		t.Errorf("only %d rows were plain", plainRows)
	}
}
