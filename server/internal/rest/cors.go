package rest

import (
	"net/http"
)

// allowOrigin lets any page call the API, as Upstash does: the token is the only guard.
func allowOrigin(header http.Header, r *http.Request) {
	if origin := r.Header["Origin"]; origin != nil {
		header.Set("Access-Control-Allow-Origin", origin[0])
		header.Set("Access-Control-Allow-Credentials", "true")
		header.Set("Access-Control-Expose-Headers", syncTokenHeader)
		header.Set("Vary", "Origin")
	}
}

func allowPreflight(header http.Header, r *http.Request) {
	header.Set("Access-Control-Allow-Methods", allowedMethods)
	header["Access-Control-Allow-Headers"] = r.Header["Access-Control-Request-Headers"]
}
