package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A total is one result of a reduction.
type total struct {
	start float64
	merge instruction
}

var sum = total{0, build.VADDPD}

// reduce generates a kernel, for a multiple of eight rows, with one result for
// each total. setup returns the step that folds a vector of the inputs into
// one set of accumulators; there are several sets, to hide its latency.
func reduce(name, signature string, inputs []string, totals []total, setup func() step) {
	begin(name, signature)
	eachWidth(func() { reduceAtWidth(inputs, totals, setup) })
}

func reduceAtWidth(inputs []string, totals []total, setup func() step) {
	var data []reg.Register
	for _, in := range inputs {
		data = append(data, base(in))
	}
	n, i := build.Load(build.Param(inputs[0]).Len(), build.GP64()), zeroIndex()
	sets := make([][]reg.VecVirtual, 4)
	if len(totals) == 1 {
		sets = make([][]reg.VecVirtual, 8)
	} else if len(totals) > 3 { // AVX2 has only 16 registers
		sets = sets[:2]
	}
	for lane := range sets {
		for _, t := range totals {
			sets[lane] = append(sets[lane], filled(math.Float64bits(t.start)))
		}
	}
	fold := setup()
	for _, l := range []struct {
		name  string
		lanes int
	}{{"many", len(sets)}, {"one", 1}} {
		loop(l.name, i, n, width*l.lanes, func() {
			for lane, acc := range sets[:l.lanes] {
				fold(acc, loaded(at(data[0], i, lane)), func(input int) operand.Mem { return at(data[input], i, lane) })
			}
		})
	}
	for j, t := range totals {
		for half := len(sets) / 2; half > 0; half /= 2 {
			for lane := range half {
				t.merge(sets[lane+half][j], sets[lane][j], sets[lane][j])
			}
		}
		acc, other := sets[0][j], build.XMM()
		build.VEXTRACTF128(operand.U8(1), halved(acc, t.merge), other)
		t.merge(other, acc.AsX(), acc.AsX())
		build.VUNPCKHPD(acc.AsX(), acc.AsX(), other)
		t.merge(other, acc.AsX(), acc.AsX())
		result, err := build.ReturnIndex(j).Resolve()
		if err != nil {
			panic(err)
		}
		build.VMOVSD(acc.AsX(), result.Addr)
	}
}

// A step may overwrite x, the rows of the first input.
type step func(acc []reg.VecVirtual, x reg.Register, input func(int) operand.Mem)

func loaded(m operand.Mem) reg.VecVirtual {
	y := vector()
	build.VMOVUPD(m, y)
	return y
}

func filled(w uint64) reg.VecVirtual {
	y := vector()
	build.VBROADCASTSD(splat(w), y)
	return y
}

func reductions() {
	one, two, three := []string{"a"}, []string{"a", "b"}, []string{"a", "b", "c"}
	reduce("sum", "(a []float64) float64", one, []total{sum}, func() step {
		return func(acc []reg.VecVirtual, x reg.Register, _ func(int) operand.Mem) {
			build.VADDPD(x, acc[0], acc[0])
		}
	})
	sumAbs := func() step {
		magnitude := filled(signBit - 1)
		return func(acc []reg.VecVirtual, x reg.Register, _ func(int) operand.Mem) {
			build.VADDPD(x, acc[0], acc[0])
			build.VANDPD(magnitude, x, x)
			build.VADDPD(x, acc[1], acc[1])
		}
	}
	reduce("sumAbs", "(a []float64) (sum, abs float64)", one, []total{sum, sum}, sumAbs)
	reduce("dotAbs", "(a, b []float64) (sum, abs float64)", two, []total{sum, sum}, func() step {
		fold := sumAbs()
		return func(acc []reg.VecVirtual, x reg.Register, input func(int) operand.Mem) {
			build.VMULPD(input(1), x, x)
			fold(acc, x, input)
		}
	})
	reduce("centeredDot", "(a []float64, s float64, b []float64) float64", two, []total{sum}, func() step {
		center := vector()
		broadcast("s", center)
		return func(acc []reg.VecVirtual, x reg.Register, input func(int) operand.Mem) {
			build.VSUBPD(center, x, x)
			build.VFMADD231PD(input(1), x, acc[0])
		}
	})
	reduce("dot3", "(a, b, c []float64) float64", three, []total{sum}, func() step {
		return func(acc []reg.VecVirtual, x reg.Register, input func(int) operand.Mem) {
			build.VMULPD(input(1), x, x)
			build.VFMADD231PD(input(2), x, acc[0])
		}
	})
	extremes := []total{{inf, build.VMINPD}, {-inf, build.VMAXPD}, {0, build.VORPD}}
	reduce("range", "(a []float64) (lo, hi, nan float64)", one, extremes, func() step { return extend })
	reduce("rangeHash", "(a []float64, keys []uint64, stride uint64) (lo, hi, nan float64, hash uint64)", one,
		append(extremes, total{0, build.VPADDQ}), rangeHash)
}

// extend folds x into the least, the greatest and the mark of NaN.
func extend(acc []reg.VecVirtual, x reg.Register, _ func(int) operand.Mem) {
	build.VMINPD(acc[0], x, acc[0]) // this order passes over a NaN in x
	build.VMAXPD(acc[1], x, acc[1])
	compare(unordered)(x, x, x)
	build.VORPD(x, acc[2], acc[2])
}

// rangeHash is the step of vec.RangeHash. Keys has those of the first eight rows, and
// stride is the difference from one row's to the next.
func rangeHash() step {
	key, stride, zero := loaded(operand.Mem{Base: base("keys")}), vector(), filled(0)
	broadcast("stride", stride)
	build.VPSLLQ(operand.U8(math.Ilogb(float64(width))), stride, stride)
	return func(acc []reg.VecVirtual, x reg.Register, input func(int) operand.Mem) {
		// So many instructions a row leave the processor too few loads in flight.
		const ahead = 2048
		build.PREFETCHT0(input(0).Offset(ahead))
		h, product := vector(), vector()
		build.VADDPD(zero, x, h)
		build.VPADDQ(key, h, h)
		build.VPADDQ(stride, key, key)
		for range 2 {
			build.VPSRLQ(operand.U8(32), h, product)
			build.VPMULUDQ(h, product, product)
			build.VPADDQ(product, h, h)
		}
		build.VPADDQ(h, acc[3], acc[3])
		extend(acc, x, input)
	}
}
