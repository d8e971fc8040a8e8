package mle_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A library's caller has no command line, so it is the command that adds its flags to an error.
func TestNoLibraryStringNamesAFlag(t *testing.T) {
	ofCommand := regexp.MustCompile(`(^|[^-\w])--[a-z]|\bmle (fit|rank|compare|predict|simulate|dists)\b`)
	files, checked := token.NewFileSet(), 0
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testdata"}, entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil || file.Name.Name == "main" {
			return err
		}
		for node := range ast.Preorder(file) {
			if text, ok := node.(*ast.BasicLit); ok && text.Kind == token.STRING {
				checked++
				if ofCommand.MatchString(text.Value) {
					t.Errorf("%v: %s speaks of the command", files.Position(text.Pos()), text.Value)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d strings: %v", checked, err)
	}
}
