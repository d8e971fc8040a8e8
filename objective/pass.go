package objective

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
)

const (
	// chunkStep divides the size of every chunk, and every span divides it.
	chunkStep = 4096
	// maxChunks bounds the work of adding partial sums, and maxPartial how many
	// numbers they hold at a time.
	maxChunks  = 128
	maxPartial = 1 << 20
)

// A job is something to sum over rows.
type job interface {
	// sum stores in dst, which arrives zeroed, the sums over the rows from lo
	// up to hi. Calls with the same worker never overlap. If dst[0] is not
	// finite the point is impossible, and the other sums do not matter.
	sum(worker, lo, hi int, dst []float64) error
}

// A pass sums jobs over rows. It cuts the rows into chunks that depend on
// their number alone, and adds the chunks in order with compensation, so the
// bits of a sum do not depend on the number of threads.
type pass struct {
	ctx        context.Context
	done       <-chan struct{}
	rows, span int
	chunkRows  int
	errs       []error     // one for each chunk
	spans      [][]float64 // each worker's sums over one span
	helpers    []func()    // made once, since a go statement with arguments allocates

	// The run in progress.
	job     job
	width   int
	pastNaN bool
	// A wave is the chunks from first up to end, whose sums are held at once.
	first, end int
	partial    []float64 // for the total and each of those, sums and then their lost low parts
	next       atomic.Int64
	stop       atomic.Bool
	running    sync.WaitGroup
}

// newPass returns a pass that hands a job span rows at a time, span being a
// power of 2 up to chunkStep. It uses no more than one thread for each grain
// rows: the least amount of work that repays a goroutine.
func newPass(ctx context.Context, rows, span, grain, threads int) *pass {
	chunkRows := chunkStep * max(1, ceilDiv(rows, chunkStep*maxChunks))
	chunks := ceilDiv(rows, chunkRows)
	p := &pass{
		ctx: ctx, done: ctx.Done(), rows: rows, span: span, chunkRows: chunkRows,
		errs:  make([]error, chunks),
		spans: make([][]float64, max(1, min(threads, chunks, rows/grain))),
	}
	for worker := 1; worker < p.workers(); worker++ {
		p.helpers = append(p.helpers, func() {
			defer p.running.Done()
			p.work(worker)
		})
	}
	return p
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// workers returns the number of workers. Worker 0 is the caller's goroutine.
func (p *pass) workers() int { return len(p.spans) }

// cancelled returns the context's error, at the cost of a few nanoseconds.
func (p *pass) cancelled() error {
	select {
	case <-p.done:
		return p.ctx.Err()
	default:
		return nil
	}
}

// run stores in dst the job's sums over all rows. It stops early once dst[0]
// is known not to be finite, and that is then +Inf. But with pastNaN, dst[0]
// is NaN if some spans are NaN and none is infinite.
func (p *pass) run(dst []float64, j job, pastNaN bool) error {
	p.job, p.width, p.pastNaN = j, len(dst), pastNaN
	wave := min(len(p.errs), max(2*p.workers(), maxPartial/max(1, 2*p.width)))
	p.partial = calculus.Zeros(p.partial, 2*p.width*(wave+1))
	total, totalLow := p.partial[:p.width], p.partial[p.width:2*p.width]
	clear(p.errs)
	p.stop.Store(false)
	for p.first = 0; p.first < len(p.errs); p.first = p.end {
		p.end = min(p.first+wave, len(p.errs))
		if p.first > 0 {
			clear(p.partial[2*p.width:])
		}
		p.next.Store(int64(p.first))
		p.running.Add(len(p.helpers))
		for _, helper := range p.helpers {
			go helper()
		}
		p.work(0)
		p.running.Wait()

		if err := cmp.Or(p.errs[p.first:p.end]...); err != nil {
			return err
		}
		if p.stop.Load() {
			dst[0] = math.Inf(1)
			return nil
		}
		for chunk := p.first; chunk < p.end; chunk++ {
			sums, low := p.sums(chunk)
			accumulate(total, totalLow, sums)
			accumulate(total, totalLow, low)
		}
	}
	for i := range dst {
		dst[i] = total[i] + totalLow[i]
	}
	return nil
}

func (p *pass) sums(chunk int) (sums, low []float64) {
	both := p.partial[2*p.width*(1+chunk-p.first):]
	return both[:p.width], both[p.width : 2*p.width]
}

// work sums chunks until none is left.
func (p *pass) work(worker int) {
	// The spare room keeps workers off each other's cache lines.
	span := calculus.Zeros(p.spans[worker], p.width+8)[:p.width]
	p.spans[worker] = span
	for {
		chunk := int(p.next.Add(1) - 1)
		if chunk >= p.end {
			return
		}
		sums, low := p.sums(chunk)
		end := min(p.rows, (chunk+1)*p.chunkRows)
		for lo := chunk * p.chunkRows; lo < end; lo += p.span {
			if p.stop.Load() {
				return
			}
			clear(span)
			err := p.cancelled()
			if err == nil {
				err = p.job.sum(worker, lo, min(end, lo+p.span), span)
			}
			if err != nil || math.IsInf(span[0], 0) || math.IsNaN(span[0]) && !p.pastNaN {
				p.errs[chunk] = err
				p.stop.Store(true)
				return
			}
			if lo == chunk*p.chunkRows {
				copy(sums, span)
			} else {
				accumulate(sums, low, span)
			}
		}
	}
}

// accumulate adds terms to sums, and what that rounds away to low (Knuth's
// two-sum).
func accumulate(sums, low, terms []float64) {
	for i, b := range terms {
		a := sums[i]
		sums[i] = a + b
		if part := sums[i] - a; numeric.Finite(part) {
			low[i] += (a - (sums[i] - part)) + (b - part)
		}
	}
}
