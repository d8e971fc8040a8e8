package dataset_test

import (
	"strings"
	"testing"

	"github.com/mle/mle/dataset"
	"github.com/mle/mle/model"
)

func TestAMissingCellOfASeriesIsNotToBeDropped(t *testing.T) {
	m, err := model.Parse("order by t\nparam a, s\ny ~ normal(a*previous(y, 0), s)")
	if err != nil {
		t.Fatal(err)
	}
	for table, want := range map[string]string{
		"t,y\n1,2\n2,\n3,4\n": `where known(y)`,
		"t,y\n1,2\n,3\n3,4\n": "fill it in",
	} {
		_, err := dataset.Read(t.Context(), strings.NewReader(table), "gaps.csv", m.Uses(), nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "drops such rows") {
			t.Errorf("got %v, want advice with %q", err, want)
		}
	}
}
