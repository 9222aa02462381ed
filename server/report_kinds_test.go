package server_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABigArrayIsAFindingAndABigVectorIndexIsNot(t *testing.T) {
	w := newWorkload(t, "")
	w.seed("VECTOR.CREATE", "index", "DIM", 1, "METRIC", "EUCLIDEAN")
	w.times(10_001, "VECTOR.ADD index %d VALUES 1 %d")
	require.Empty(t, w.s.Report().Findings)
	w.members("ARINSERT", "log", 10_001)
	require.Contains(t, w.s.Report().String(), "ARRING")
}
