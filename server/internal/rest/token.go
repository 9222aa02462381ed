package rest

import "net/http"

// Token returns the token that a request carries, for other handlers that take it as REST does.
func Token(r *http.Request) string { return token(r) }
