package span_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mle/mle/model"
)

// A table has columns for every model of these tests. Its rows are in no order.
type table struct {
	x, z, y, count, chosen []float64
	// Trips are nested in towns, and towns in regions. Brands cross trips within a town.
	trip, town, region, brand []float64
	site                      []float64 // a factor with the levels 0, 1 and 2
	copies, share             []float64 // frequency and sampling weights
	// Each id is a series in the order of day. Time orders all the rows.
	id, day, time []float64
	late          []float64 // 1 in the second half of time
	gappy         []float64 // y, with some cells missing
}

func newTable(n int) *table {
	rng := rand.New(rand.NewPCG(uint64(n), 7))
	order := rng.Perm(n)
	column := func(value func(i int) float64) []float64 {
		values := make([]float64, n)
		for row, i := range order {
			values[row] = value(i)
		}
		return values
	}
	normal := func(int) float64 { return rng.NormFloat64() }
	whole := func(from, count int) []float64 {
		return column(func(int) float64 { return float64(from + rng.IntN(count)) })
	}
	runs := func(length int) []float64 { return column(func(i int) float64 { return float64(i / length) }) }
	d := &table{
		x: column(normal), z: column(normal), y: column(normal), count: whole(0, 7), site: whole(0, 3), copies: whole(1, 3),
		trip: runs(3), town: runs(12), region: runs(36), brand: column(func(i int) float64 { return float64(i/12*2 + i%2) }),
		chosen: column(func(i int) float64 { return truth(i%3 == 0) }),
		share:  column(func(int) float64 { return 0.2 + 3*rng.Float64() }),
		// The series have 1, 3, 5, … rows.
		id:   column(func(i int) float64 { return math.Floor(math.Sqrt(float64(i))) }),
		day:  column(func(i int) float64 { return float64(i) - math.Pow(math.Floor(math.Sqrt(float64(i))), 2) }),
		time: runs(1), late: runs(n/2 + 1),
	}
	for row, y := range d.y {
		if int(d.time[row])%7 == 3 {
			y = math.NaN()
		}
		d.gappy = append(d.gappy, y)
	}
	return d
}

func (d *table) data() *model.Data {
	var dates, trips []string
	for row, day := range d.day {
		dates = append(dates, time.Date(1969, 12, 20+int(day), 0, 0, 0, 0, time.UTC).Format("2006/1/2"))
		trips = append(trips, fmt.Sprint("trip ", d.trip[row]))
	}
	data := model.Table(model.Text("date", dates), model.Text("trip", trips))
	for name, values := range map[string][]float64{
		"x": d.x, "z": d.z, "y": d.y, "count": d.count, "chosen": d.chosen, "town": d.town, "region": d.region, "brand": d.brand,
		"site": d.site, "copies": d.copies, "share": d.share, "id": d.id, "day": d.day, "time": d.time, "late": d.late, "gappy": d.gappy,
	} {
		data.Columns = append(data.Columns, model.Numbers(name, values))
	}
	return data
}

// each returns a value for every row.
func (d *table) each(value func(row int) float64) []float64 {
	values := make([]float64, len(d.x))
	for row := range values {
		values[row] = value(row)
	}
	return values
}

// sumBy gives each row the sum over the rows with its key, or over all if key is nil.
func (d *table) sumBy(key []float64, value func(row int) float64) []float64 {
	if key == nil {
		key = make([]float64, len(d.x))
	}
	sums := map[float64]float64{}
	for row, k := range key {
		sums[k] += value(row)
	}
	return d.each(func(row int) float64 { return sums[key[row]] })
}

// series lists the rows of each id in order or, unless several, all rows as one series.
func (d *table) series(several bool) (all [][]int) {
	rows := make([]int, len(d.x))
	for row := range rows {
		rows[row] = row
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(d.time[a], d.time[b]) })
	for i, row := range rows {
		if i == 0 || several && d.id[row] != d.id[rows[i-1]] {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], row)
	}
	return all
}

// along returns the terms of the rows, which begin's result gives one after another for a series.
func (d *table) along(several bool, begin func(rows []int) func(row int) float64) []float64 {
	terms := make([]float64, len(d.x))
	for _, rows := range d.series(several) {
		step := begin(rows)
		for _, row := range rows {
			terms[row] = step(row)
		}
	}
	return terms
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func one(int) float64 { return 1 }

func logNormal(y, mean, sd float64) float64 {
	return -math.Log(sd) - math.Log(2*math.Pi)/2 - (y-mean)*(y-mean)/(2*sd*sd)
}

func logPoisson(count, rate float64) float64 {
	logFactorial, _ := math.Lgamma(count + 1)
	return count*math.Log(rate) - rate - logFactorial
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
