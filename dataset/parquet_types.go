package dataset

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A decoder reads the values of one Parquet type as numbers, as the text that
// a CSV file would hold, or as either.
type decoder struct {
	number func(parquet.Value) float64
	text   func(parquet.Value) string
	bare   bool // number only converts the signed integer or float that is stored
}

func parquetDecoder(t parquet.Type) (decoder, error) {
	var logical format.LogicalTypeValue
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.NullType:
		return decoder{text: func(parquet.Value) string { return "" }}, nil
	case *format.DecimalType:
		return decoder{text: func(v parquet.Value) string { return decimalText(v, int(l.Scale)) }}, nil
	case *format.DateType:
		return decoder{text: func(v parquet.Value) string { return formatTime(time.Unix(signed(v)*86400, 0)) }}, nil
	case *format.TimestampType:
		return decoder{text: func(v parquet.Value) string { return formatTime(instant(signed(v), l.Unit)) }}, nil
	case *format.TimeType:
		return decoder{text: func(v parquet.Value) string { return instant(signed(v), l.Unit).UTC().Format("15:04:05.999999999") }}, nil
	case *format.Float16Type:
		return decoder{number: func(v parquet.Value) float64 { return halfFloat(binary.LittleEndian.Uint16(v.ByteArray())) }}, nil
	case *format.UUIDType:
		return decoder{text: func(v parquet.Value) string { return "uuid:" + hex.EncodeToString(v.ByteArray()) }}, nil
	case *format.IntType:
		if !l.IsSigned {
			return decoder{
				number: func(v parquet.Value) float64 { return float64(unsigned(v)) },
				text:   func(v parquet.Value) string { return strconv.FormatUint(unsigned(v), 10) },
			}, nil
		}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return decoder{number: func(v parquet.Value) float64 { return float64(count(v.Boolean())) }}, nil
	case parquet.Int32, parquet.Int64:
		return decoder{
			number: func(v parquet.Value) float64 { return float64(signed(v)) },
			text:   func(v parquet.Value) string { return strconv.FormatInt(signed(v), 10) },
			bare:   true,
		}, nil
	case parquet.Int96: // an old timestamp: nanoseconds, then the Julian day
		const unixEpoch = 2440588
		return decoder{text: func(v parquet.Value) string {
			i := v.Int96()
			return formatTime(time.Unix((int64(i[2])-unixEpoch)*86400, int64(i[1])<<32|int64(i[0])))
		}}, nil
	case parquet.Float:
		return decoder{
			number: func(v parquet.Value) float64 { return float64(v.Float()) },
			text:   func(v parquet.Value) string { return strconv.FormatFloat(float64(v.Float()), 'f', -1, 32) },
			bare:   true,
		}, nil
	case parquet.Double:
		return decoder{number: parquet.Value.Double, bare: true}, nil
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return decoder{text: func(v parquet.Value) string { return view(v.ByteArray()) }}, nil
	}
	return decoder{}, fmt.Errorf("its type is %v, want numbers or text", t)
}

func signed(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func unsigned(v parquet.Value) uint64 {
	if v.Kind() == parquet.Int32 {
		return uint64(v.Uint32())
	}
	return v.Uint64()
}

func instant(n int64, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(n)
	case *format.MicroSeconds:
		return time.UnixMicro(n)
	}
	return time.Unix(0, n)
}

// decimalText writes a decimal out, so that it is rounded only once.
func decimalText(v parquet.Value, scale int) string {
	n := new(big.Int)
	if k := v.Kind(); k == parquet.Int32 || k == parquet.Int64 {
		n.SetInt64(signed(v))
	} else if b := v.ByteArray(); len(b) > 0 { // big-endian two's complement
		n.SetBytes(b)
		if b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	if scale <= 0 || scale > 100 {
		if scale == 0 {
			return n.String()
		}
		return fmt.Sprintf("%ve%d", n, -scale)
	}
	digits := fmt.Sprintf("% 0*d", scale+2, n) // a sign or a space, and a digit before the point
	return digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
}

// halfFloat returns the value of an IEEE 754 binary16.
func halfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		x = math.Inf(1)
	case exponent == 31:
		x = math.NaN()
	}
	return math.Copysign(x, float64(int16(bits)))
}
