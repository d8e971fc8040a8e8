// Trials fits models drawn at random, and lists the draws on which a default
// fit is wrong or unsure.
//
//	go run ./benchmarks/trials -draws 10000
//	go run ./benchmarks/trials -rugged -properties -kind period -draws 20 -save failed
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/mle/mle/internal/trials"
)

func main() {
	draws := flag.Int("draws", 1000, "number of draws")
	first := flag.Uint64("seed", 0, "first seed")
	opaque := flag.Bool("numeric", false, "fit each model as a plain Go function")
	only := flag.String("kind", "", "draw only the kind of this name, or else those whose names hold it")
	rugged := flag.Bool("rugged", false, "draw the rugged kinds, which have exhaustive references")
	structured := flag.Bool("structured", false, "draw the kinds with vectors of parameters")
	dependent := flag.Bool("dependent", false, "draw the kinds whose rows belong together, in groups or series")
	mixed := flag.Bool("mixed", false, "draw the kinds with random effects or latent classes")
	properties := flag.Bool("properties", false, "also check fits with a parameter fixed, intervals and starts")
	dir := flag.String("save", "", "write the model and rows of each draw that fails to this `directory`")
	limit := flag.Duration("limit", 5*time.Minute, "count a draw as wrong if its fits take longer than this")
	flag.Parse()
	log.SetFlags(0)

	set, options := trials.Regular, trials.Options{Opaque: *opaque, Properties: *properties}
	switch {
	case *rugged:
		set = trials.Rugged
	case *structured:
		set = trials.Structured
	case *dependent:
		set = trials.Dependent
	case *mixed:
		set = trials.Mixed
	}
	chosen := set.Seeds(*only, *first, *draws)
	if chosen == nil {
		log.Fatalf("nothing to draw with -kind %q, -rugged=%v and -draws %d", *only, *rugged, *draws)
	}

	seeds, results := make(chan uint64), make(chan trials.Trial)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for seed := range seeds {
				ctx, cancel := context.WithTimeout(context.Background(), *limit)
				t := set.Run(ctx, seed, options)
				cancel()
				if t.Failed() && *dir != "" {
					if err := set.Save(*dir, seed); err != nil {
						log.Fatal(err)
					}
				}
				results <- t
			}
		})
	}
	go func() {
		for _, seed := range chosen {
			seeds <- seed
		}
		close(seeds)
		workers.Wait()
		close(results)
	}()
	var checked []trials.Property
	if *properties {
		checked = trials.Properties
	}
	report(results, checked)
}

type tally struct {
	draws, evaluations int
	outcomes           map[trials.Outcome]int
	breaches           map[trials.Property]int
}

func newTally() *tally {
	return &tally{outcomes: map[trials.Outcome]int{}, breaches: map[trials.Property]int{}}
}

func report(results <-chan trials.Trial, checked []trials.Property) {
	kinds, tallies := []string{"all"}, map[string]*tally{"all": newTally()}
	for t := range results {
		if tallies[t.Kind] == nil {
			kinds, tallies[t.Kind] = append(kinds, t.Kind), newTally()
		}
		for _, sum := range []*tally{tallies[t.Kind], tallies["all"]} {
			sum.draws++
			sum.evaluations += t.Evaluations
			sum.outcomes[t.Outcome]++
			for _, b := range t.Breaches {
				sum.breaches[b.Property]++
			}
		}
		if t.Failed() || t.Outcome == trials.Higher {
			fmt.Printf("%-13s seed %d %s: %s\n", t.Outcome, t.Seed, t.Kind, t.Detail)
		}
		for _, b := range t.Breaches {
			fmt.Printf("  breaks %s: %s\n", b.Property, b.Detail)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "kind\tdraws\tevaluations\t")
	for _, o := range trials.Outcomes {
		fmt.Fprintf(table, "%s\t", o)
	}
	for _, p := range checked {
		fmt.Fprintf(table, "breaks %s\t", p)
	}
	for _, kind := range append(kinds[1:], "all") {
		sum := tallies[kind]
		fmt.Fprintf(table, "\n%s\t%d\t%d\t", kind, sum.draws, sum.evaluations/max(1, sum.draws))
		for _, o := range trials.Outcomes {
			fmt.Fprintf(table, "%d\t", sum.outcomes[o])
		}
		for _, p := range checked {
			fmt.Fprintf(table, "%d\t", sum.breaches[p])
		}
	}
	fmt.Fprintln(table)
	table.Flush()
}
