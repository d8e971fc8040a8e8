// Package parallel runs independent jobs on all cores, with a result that does
// not depend on how many there are.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns job(0), …, job(n-1), of which at most threads run at once, or one
// on each processor if threads is 0.
//
// After a job fails or ctx ends, no more start, and Map waits for those that
// have. The error is that of ctx, or else that of the failed job with the least
// index, as in a plain loop. A long job should watch ctx itself. A job's panic goes on in the caller.
func Map[T any](ctx context.Context, n, threads int, job func(i int) (T, error)) ([]T, error) {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	if min(n, threads) <= 1 {
		return inTurn(ctx, n, job)
	}
	results, errs := make([]T, n), make([]error, n)
	var (
		workers sync.WaitGroup
		next    atomic.Int64
		failed  atomic.Bool
		thrown  atomic.Pointer[any]
	)
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				thrown.Store(&cause)
				failed.Store(true)
			}
		}()
		for ctx.Err() == nil && !failed.Load() {
			i := int(next.Add(1) - 1)
			if i >= n {
				return
			}
			results[i], errs[i] = job(i)
			if errs[i] != nil {
				failed.Store(true)
			}
		}
	}
	for range min(n, threads) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	if cause := thrown.Load(); cause != nil {
		panic(*cause)
	}
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return results, nil
}

// inTurn is Map on the caller's goroutine.
func inTurn[T any](ctx context.Context, n int, job func(i int) (T, error)) (results []T, err error) {
	results = make([]T, n)
	for i := 0; i < n && err == nil && ctx.Err() == nil; i++ {
		results[i], err = job(i)
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return results, nil
}
