package trials

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mle/mle"
)

// Save writes a seed's model and rows for the command, as KIND_SEED.mle and .csv, and the
// same in other units as KIND_SEED_restated. Comments give the truth and the reference's top.
func (set Set) Save(dir string, seed uint64) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	k := set.kindOf(seed)
	for variant, suffix := range []string{"", "_restated"} {
		s := k.draw(seed, variant)
		text := "# The truth: " + assignments(s.Truth) + "\n"
		if r := s.reference; r != nil {
			top := r.confidenceSet()[0]
			text += fmt.Sprintf("# The top, at %.6f: %s\n", top.logLik+r.jacobian, assignments(r.restate(top.theta)))
		}
		var rows bytes.Buffer
		if err := mle.WriteCSV(&rows, s.data()); err != nil {
			return err
		}
		path := filepath.Join(dir, k.fileName(seed)+suffix)
		if err := errors.Join(os.WriteFile(path+".mle", []byte(text+s.Source), 0o644), os.WriteFile(path+".csv", rows.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func (k kind) fileName(seed uint64) string {
	return fmt.Sprintf("%s_%d", strings.Replace(k.name, "~", "family-", 1), seed)
}

// assignments writes values as the command's --start takes them.
func assignments(values map[string]float64) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, fmt.Sprintf("%s=%v", name, values[name]))
	}
	return strings.Join(parts, ",")
}
