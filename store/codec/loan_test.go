package codec

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLoanEndsOnceWhenHalfIsDropped(t *testing.T) {
	loan := NewReader(strings.Repeat("x", 100)).Borrow()
	for dropped := 10; dropped <= 200; dropped += 10 {
		require.Equal(t, dropped == 50, loan.Drop(9), "after %d bytes", dropped)
	}
	require.False(t, new(Loan).Drop(1000))
}
