package phase2

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kgen/phase2/internal/plugin"
)

// runner holds what the builds of one command share: the slots for plugins, and finished runs.
type runner struct {
	slots    chan struct{}
	timeout  time.Duration
	progress func(done, total int)

	mu          sync.Mutex
	done, total int
	shared      map[string]*sharedRun
}

type sharedRun struct {
	turn     chan struct{} // held by the build that is running it
	finished bool
	output   plugin.Output
	err      error
}

// timeoutError is the cause of a run that took too long.
type timeoutError struct{ after time.Duration }

func (e timeoutError) Error() string { return fmt.Sprintf("it timed out after %s", e.after) }

func (r *runner) init(jobs int, timeout time.Duration, progress func(done, total int)) {
	r.slots, r.timeout, r.progress = make(chan struct{}, jobs), timeout, progress
	r.shared = map[string]*sharedRun{}
}

func (r *runner) count(done, total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.done, r.total = r.done+done, r.total+total; r.progress != nil {
		r.progress(r.done, r.total)
	}
}

// acquire waits for room in a channel.
func acquire(ctx context.Context, room chan<- struct{}) error {
	select {
	case room <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// limit runs work in a slot, under the timeout. Time spent waiting for the slot does not count.
func (r *runner) limit(ctx context.Context, work func(context.Context) error) error {
	if err := acquire(ctx, r.slots); err != nil {
		return err
	}
	defer func() { <-r.slots }()
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.timeout, timeoutError{r.timeout})
		defer cancel()
	}
	return work(ctx)
}

func (r *runner) run(ctx context.Context, program *plugin.Plugin) (output plugin.Output, err error) {
	err = r.limit(ctx, func(ctx context.Context) (err error) {
		output, err = program.Run(ctx)
		return err
	})
	return output, err
}

// runOnce runs identical plugins once. If the build that started the run fails for another reason,
// the next one that needs it starts it again.
func (r *runner) runOnce(ctx context.Context, program *plugin.Plugin) (plugin.Output, error) {
	r.mu.Lock()
	run := r.shared[program.Key()]
	if run == nil {
		run = &sharedRun{turn: make(chan struct{}, 1)}
		r.shared[program.Key()] = run
	}
	r.mu.Unlock()

	if err := acquire(ctx, run.turn); err != nil {
		return plugin.Output{}, err
	}
	defer func() { <-run.turn }()
	if run.finished && run.err == nil {
		return plugin.Output{Resources: run.output.Resources}, nil // its log has been shown
	}
	if !run.finished {
		run.output, run.err = r.run(ctx, program)
		run.finished = run.err == nil || !errors.Is(run.err, context.Cause(ctx))
	}
	return run.output, run.err
}
