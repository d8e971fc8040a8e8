package mle_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/mle/mle"

// layers lists the packages from the bottom up. Each imports only from earlier
// layers. A name stands for the packages below it too, and "." is the root.
var layers = [][]string{
	{"special", "constraint", "internal/parallel", "internal/panics", "internal/cell", "internal/terminal", "internal/outfile", "internal/reftest", "internal/sqltext"},
	{"internal/vec"},
	{"internal/numeric", "internal/calculus"},
	{"internal/metric", "internal/confine"},
	{"internal/syntax"},
	{"internal/expr", "internal/local", "internal/frame", "internal/family"},
	{"internal/span"},
	{"internal/latent"},
	{"internal/profile", "internal/bind"},
	{"internal/verify", "internal/symmetry", "internal/starts", "internal/scan"},
	{"solver", "model"},
	{"objective"},
	{"search", "internal/distance"},
	{"inference", "internal/remote"},
	{"internal/problem"},
	{"internal/infer", "internal/groups", "internal/candidates"},
	{"internal/saved", "internal/predict"},
	{"internal/render"},
	{"."},
	{"dataset", "database", "report", "internal/trials"},
	{"benchmarks"},
	{"examples", "cmd", "docs"},
}

func layerOf(path string) (layer int, name string) {
	rest := strings.TrimPrefix(strings.TrimPrefix(path, module), "/")
	for i, names := range layers {
		for _, name := range names {
			if rest == name || strings.HasPrefix(rest, name+"/") || rest == "" && name == "." {
				return i, name
			}
		}
	}
	return -1, ""
}

// list returns, for each package of the module, the given field of go list.
func list(t *testing.T, field string) map[string][]string {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		all[words[0]] = words[1:]
	}
	return all
}

func TestOrderOfImports(t *testing.T) {
	// These know nothing of data or of formulas, though the order would allow it.
	formulas := []string{"model", "internal/expr", "internal/syntax", "internal/frame", "internal/family", "internal/bind"}
	ignorant := map[string][]string{
		"search": formulas, "solver": formulas, "internal/starts": formulas, "internal/verify": formulas, "internal/profile": formulas,
		"internal/scan": formulas,
	}
	for path, imports := range list(t, "Imports") {
		layer, name := layerOf(path)
		if layer < 0 {
			t.Errorf("%s is in no layer", path)
		}
		for _, other := range imports {
			if !strings.HasPrefix(other, module) {
				continue
			}
			if below, otherName := layerOf(other); below >= layer && otherName != name || slices.Contains(ignorant[name], otherName) {
				t.Errorf("%s may not import %s", path, other)
			}
		}
	}
}

func TestAFitLinksNoFileOrPlotLibrary(t *testing.T) {
	deps := list(t, "Deps")
	for _, path := range slices.Concat(deps[module], deps[module+"/benchmarks"], deps[module+"/database"]) {
		for _, heavy := range []string{"excelize", "parquet", "gonum.org/v1/plot", "cobra", "go-pretty", "pgx", "trino"} {
			if strings.Contains(path, heavy) {
				t.Errorf("mle or benchmarks depends on %s", path)
			}
		}
	}
}

// In a user's module, go mod tidy records what the imported packages need, and what
// their tests need.
func TestAUsersGoSumHasNoFilePlotOrCommandLibrary(t *testing.T) {
	allowed := []string{module, "gonum.org/v1/gonum", "golang.org/x/sys", "golang.org/x/tools", "github.com/agnivade/levenshtein"}
	deps, tests := list(t, "Deps"), []map[string][]string{list(t, "TestImports"), list(t, "XTestImports")}
	for _, path := range append(deps[module], module) {
		for _, imported := range slices.Concat(tests[0][path], tests[1][path], []string{path}) {
			for _, needed := range slices.Concat(deps[imported], []string{imported}) {
				host, _, _ := strings.Cut(needed, "/")
				standard := !strings.Contains(host, ".")
				if !standard && !slices.ContainsFunc(allowed, func(m string) bool { return strings.HasPrefix(needed+"/", m+"/") }) {
					t.Errorf("%s or its tests need %s, through %s", path, needed, imported)
					break
				}
			}
		}
	}
}
