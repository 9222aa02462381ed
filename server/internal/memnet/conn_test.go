package memnet

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEverythingWrittenArrivesBeforeEOF(t *testing.T) {
	client, server := Pipe()
	data := make([]byte, 5*capacity+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	require.Equal(t, capacity, client.TryWrite(data))
	go func() {
		_, err := client.Write(data[capacity:])
		assert.NoError(t, err)
		client.Close()
	}()
	got, err := io.ReadAll(server)
	require.NoError(t, err)
	require.True(t, bytes.Equal(data, got))
	_, closed := server.Poll()
	require.True(t, closed)
	_, err = server.Write(data)
	require.Error(t, err)
}

func TestDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := Pipe()
		began := time.Now()
		require.NoError(t, client.SetDeadline(began.Add(time.Second)))
		time.AfterFunc(time.Millisecond, func() { _ = client.SetReadDeadline(began.Add(time.Minute)) })
		_, err := client.Read(make([]byte, 1))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.Equal(t, time.Minute, time.Since(began))

		n, err := client.Write(make([]byte, capacity+1))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.Equal(t, capacity, n)

		require.NoError(t, client.SetDeadline(time.Time{}))
		time.AfterFunc(time.Hour, func() { client.Close() })
		_, err = client.Read(make([]byte, 1))
		require.ErrorIs(t, err, net.ErrClosed)
	})
}

func TestOnlyTheFirstWriteToAClosedPeerSucceeds(t *testing.T) {
	client, server := Pipe()
	require.NoError(t, server.Close())
	_, err := client.Write([]byte("PING"))
	require.NoError(t, err)
	_, err = client.Write([]byte("PING"))
	require.Error(t, err)
}
