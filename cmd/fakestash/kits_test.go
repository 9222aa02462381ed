package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/kits"
	"github.com/fakestash/fakestash/server"
)

// controlRequests asks a server what it takes, and returns each as in "POST evict" or "GET faults/{id}".
func controlRequests(t *testing.T) []string {
	s := server.RunT(t)
	refuse := func(path string) (allowed, cause string) {
		request, err := http.NewRequest(http.MethodTrace, "http://fakestash/_fakestash/"+path+"?_token="+s.Token(), nil)
		require.NoError(t, err)
		response, err := s.HTTPClient().Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		var answer struct{ Error string }
		require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
		return response.Header.Get("Allow"), answer.Error
	}
	_, cause := refuse("unknown")
	_, paths, ok := strings.Cut(cause, "there are ")
	require.True(t, ok, cause)
	requests := []string{"GET health"}
	for path := range strings.SplitSeq(paths, ", ") {
		methods, _ := refuse(path)
		for method := range strings.SplitSeq(methods, ", ") {
			requests = append(requests, method+" "+path)
		}
	}
	return requests
}

func TestEachKitHasAMethodForEachControlRequest(t *testing.T) {
	t.Parallel()
	requests := controlRequests(t)
	require.Contains(t, requests, "DELETE faults/{id}")
	for _, name := range []string{"npm/server.js", "python/fakestash/_server.py"} {
		source, err := kits.Files.ReadFile(name)
		require.NoError(t, err)
		calls := strings.NewReplacer("`", `"`, "${", "{").Replace(string(source))
		for _, request := range requests {
			if request != "GET report" { // POST report does the same, and takes a body
				assert.True(t, strings.Contains(calls, `"`+request+`"`), "kits/%s has no method for %s", name, request)
			}
		}
	}
}
