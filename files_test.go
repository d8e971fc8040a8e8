package mle_test

import (
	"bytes"
	"encoding/csv"
	"os"
	"strconv"

	"github.com/mle/mle/model"
)

// readNumbers reads a plain CSV file of numbers. Package dataset would put its
// libraries in the go.sum of every program that imports this package.
func readNumbers(path string) *model.Data {
	text, err := os.ReadFile(path)
	if err != nil {
		panic(err)
	}
	lines, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		panic(err)
	}
	data := new(model.Data)
	for j, name := range lines[0] {
		values := make([]float64, len(lines)-1)
		for i := range values {
			if values[i], err = strconv.ParseFloat(lines[i+1][j], 64); err != nil {
				panic(err)
			}
		}
		data.Columns = append(data.Columns, model.Numbers(name, values))
	}
	return data
}
