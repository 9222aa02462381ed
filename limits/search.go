package limits

import "fmt"

// CheckIndexes checks the number of search indexes, the new one included.
func (p *Plan) CheckIndexes(count int64) error {
	if !over(count, p.Indexes) {
		return nil
	}
	return &Error{Indexes, p.Indexes, count, fmt.Sprintf("ERR Exceeded max index count of %d", p.Indexes)}
}

// CheckDocuments checks the number of documents that a write would leave in a search index.
func (p *Plan) CheckDocuments(count int64) error {
	if !over(count, p.IndexDocuments) {
		return nil
	}
	return &Error{IndexDocuments, p.IndexDocuments, count, fmt.Sprintf("ERR Exceeded max document count of %d", p.IndexDocuments)}
}
