package service

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// lifetime is how long a transaction may stay open before it is rolled back.
const lifetime = time.Second

// serveTransactions adds POST /transactions, which begins one and answers with its path. GET and PUT on PATH/KEY
// read and write within it, POST on the path commits it, and DELETE rolls it back.
func serveTransactions(db *sql.DB) {
	var open sync.Map
	http.HandleFunc("POST /transactions", func(w http.ResponseWriter, _ *http.Request) {
		id := rand.Text()
		ctx, cancel := context.WithCancel(context.Background())
		time.AfterFunc(lifetime, func() {
			cancel()
			open.Delete(id)
		})
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		open.Store(id, tx)
		fmt.Fprint(w, "/transactions/"+id)
	})
	handle := func(pattern string, step func(*sql.Tx, *http.Request) (string, error)) {
		http.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			tx, found := open.Load(r.PathValue("id"))
			if !found {
				http.NotFound(w, r)
				return
			}
			answer, err := step(tx.(*sql.Tx), r)
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			fmt.Fprint(w, answer)
		})
	}
	handle("GET /transactions/{id}/{key}", func(tx *sql.Tx, r *http.Request) (value string, _ error) {
		err := tx.QueryRow(`SELECT coalesce(max(value), '') FROM pairs WHERE key = ?`, r.PathValue("key")).Scan(&value)
		return value, err
	})
	handle("PUT /transactions/{id}/{key}", func(tx *sql.Tx, r *http.Request) (string, error) {
		_, err := tx.Exec(`INSERT OR REPLACE INTO pairs VALUES (?, ?)`, r.PathValue("key"), r.FormValue("value"))
		return "", err
	})
	handle("POST /transactions/{id}", func(tx *sql.Tx, _ *http.Request) (string, error) { return "", tx.Commit() })
	handle("DELETE /transactions/{id}", func(tx *sql.Tx, _ *http.Request) (string, error) { return "", tx.Rollback() })
}
