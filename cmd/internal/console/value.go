package console

import (
	"context"

	"github.com/fakestash/fakestash/server"
)

const (
	rowsShown = 50
	cellShown = 256     // bytes of each cell in a table
	partShown = 4 << 10 // bytes of one cell that is read by itself
)

type valueQuery struct {
	keyName
	From   string
	Offset *int // asks for a part of one row, from that byte of each cell on
	Reload bool
}

type valuePage struct {
	Key     keyRow     `json:"key"`
	Busy    bool       `json:"busy"`
	Columns []string   `json:"columns"`
	Rows    []valueRow `json:"rows"`
	Next    string     `json:"next"`
}

type valueRow struct {
	At    string `json:"at"`
	Cells []cell `json:"cells"`
}

type cell struct {
	Text  text   `json:"text"`
	Bytes []byte `json:"bytes"` // what Text spells
	Size  int    `json:"size"`  // of the whole cell
}

func (c *console) readValue(_ context.Context, q valueQuery) (valuePage, error) {
	key, err := q.whole()
	if err != nil {
		return valuePage{}, err
	}
	query := server.ValueQuery{From: q.From, Rows: rowsShown, Width: cellShown, Reload: q.Reload}
	if q.Offset != nil {
		query.Rows = 1
		query.Offset = *q.Offset
		query.Width = partShown
	}
	found, err := c.server.Inspect(key, query)
	page := valuePage{rowOf(found.KeyInfo), found.Busy, append([]string{}, found.Columns...), []valueRow{}, found.Next}
	for _, row := range found.Rows {
		cells := make([]cell, len(row.Cells))
		for i, part := range row.Cells {
			cells[i] = cell{spell(part), []byte(part), row.Sizes[i]}
		}
		page.Rows = append(page.Rows, valueRow{row.At, cells})
	}
	return page, err
}
