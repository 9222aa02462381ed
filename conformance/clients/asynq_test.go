//go:build ci

package clients

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func receive(t *testing.T, events <-chan string) string {
	t.Helper()
	select {
	case event := <-events:
		return event
	case <-time.After(time.Minute):
		require.FailNow(t, "nothing arrived")
		return ""
	}
}

func TestAsynq(t *testing.T) {
	t.Parallel()
	address := asynq.RedisClientOpt{Addr: start(t).Addr()}
	client := asynq.NewClient(address)
	defer client.Close()
	enqueue := func(name string, options ...asynq.Option) error {
		_, err := client.Enqueue(asynq.NewTask(name, nil), append(options, asynq.Retention(time.Hour))...)
		return err
	}
	require.NoError(t, enqueue("unique", asynq.Unique(time.Hour)))
	require.ErrorIs(t, enqueue("unique", asynq.Unique(time.Hour)), asynq.ErrDuplicateTask)
	require.NoError(t, enqueue("flaky"))
	require.NoError(t, enqueue("delayed", asynq.ProcessIn(100*time.Millisecond)))

	done := make(chan string, 8)
	worker := asynq.NewServer(address, asynq.Config{
		TaskCheckInterval:        10 * time.Millisecond,
		DelayedTaskCheckInterval: 10 * time.Millisecond,
		RetryDelayFunc:           func(int, error, *asynq.Task) time.Duration { return 0 },
		LogLevel:                 asynq.WarnLevel,
	})
	require.NoError(t, worker.Start(asynq.HandlerFunc(func(ctx context.Context, task *asynq.Task) error {
		if retries, _ := asynq.GetRetryCount(ctx); task.Type() == "flaky" && retries == 0 {
			return errors.New("try again")
		}
		done <- task.Type()
		return nil
	})))
	defer worker.Shutdown()
	assert.ElementsMatch(t, []string{"unique", "flaky", "delayed"}, []string{receive(t, done), receive(t, done), receive(t, done)})
	worker.Shutdown()

	inspector := asynq.NewInspector(address)
	defer inspector.Close()
	completed, err := inspector.ListCompletedTasks("default")
	require.NoError(t, err)
	assert.Len(t, completed, 3)
	queue, err := inspector.GetQueueInfo("default")
	require.NoError(t, err)
	assert.Equal(t, 1, queue.FailedTotal)
}
