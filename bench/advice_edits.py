"""The edits that follow `whittle advise` on three programs, each under the kind and the function of its finding.

An edit finds its place by a function's name or a few words, and all that it adds is our own.
"""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Sources:
    """What a build differs in from the original: the text of some files, and compiler flags."""
    read_original: Callable[[str], str]
    files: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)

    def change(self, file: str, pattern: str, replacement: Callable[[re.Match[str]], str]) -> None:
        text = self.files.get(file) or self.read_original(file)
        self.files[file], changes = re.subn(pattern, replacement, text, count=1, flags=re.MULTILINE)
        if changes == 0:
            sys.exit(f"{file} has nothing like {pattern}; the edits are written for Debian 12's sources.")


@dataclass(frozen=True)
class Edit:
    words: str
    apply: Callable[[Sources], None]


def definition(function: str) -> str:
    """Matches what comes before the name, and then the parameters, up to the opening brace."""
    return rf"^(\w[\w *]*[ *\n]){function} ?\(([^(){{}};]*(?:\([^()]*\)[^(){{}};]*)*)\)\s*\{{"


def replace(file: str, old: str, new: str, words: str) -> Edit:
    """In `new`, {} stands for the old text."""
    return Edit(words, lambda sources: sources.change(file, re.escape(old), lambda _: new.replace("{}", old)))


def inline(file: str, function: str) -> Edit:
    def apply(sources: Sources) -> None:
        sources.change(file, definition(function), lambda found: f"__attribute__((always_inline)) inline {found[0]}")
    return Edit("force it inline", apply)


def short_path(file: str, function: str, body: str, words: str) -> Edit:
    """Makes the function `body`, in which REST calls what the function was."""
    def rewritten(found: re.Match[str]) -> str:
        head = found[1].replace("SQLITE_NOINLINE", "")
        parameters = re.sub(r"/\*.*?\*/", "", found[2], flags=re.DOTALL)
        names = ", ".join(re.findall(r"(\w+)\s*(?:,|$)", parameters.strip()))
        result = re.sub(r"\b(static|extern|SQLITE_PRIVATE)\b", "", head)
        rest = f"static __attribute__((noinline)) {result} {function}Rest({parameters})"
        short = body.replace("REST", f"{function}Rest({names})")
        return f"{rest};\n{head}{function}({parameters}) {{ {short} }}\n{rest} {{"
    return Edit(words, lambda sources: sources.change(file, definition(function), rewritten))


NO_PLT = Edit("compile with `-fno-plt`", lambda sources: sources.flags.append("-fno-plt"))

Edits = dict[tuple[str, str], Edit]

SQLITE_TINY = """
    sqlite3PcacheFetchFinish sqlite3_mutex_enter sqlite3_mutex_leave sqlite3WalkExpr sqlite3ExprDelete sqlite3HashFind
    sqlite3PagerUnrefNotNull sqlite3VdbeCursorRestore sqlite3_aggregate_context sqlite3AuthCheck sqlite3ExprListDelete
    sqlite3DbMallocRaw sqlite3_value_text sqlite3Strlen30 sqlite3BtreeEnter sqlite3BtreeLeave sqlite3VdbeEnter
    sqlite3VdbeLeave sqlite3BtreeCursor sqlite3VdbeMemReleaseMalloc
""".split()

SQLITE: Edits = {
    ("saved-registers", "patternCompare"): short_path("sqlite3.c", "patternCompare", """
        for (;; ++zPattern, ++zString) {
          const u32 wanted = *zPattern, found = *zString;
          if (wanted == 0 || (wanted | found) >= 0x80 || wanted == pInfo->matchAll || wanted == pInfo->matchOne ||
              wanted == matchOther) return REST;
          if (wanted != found && !(pInfo->noCase && sqlite3Tolower(wanted) == sqlite3Tolower(found)))
            return SQLITE_NOMATCH;
        }""", "match plain ASCII first, and leave wildcards to a second function"),
    ("plt-stubs", "pthreadMutexEnter"): NO_PLT,
    ("small-copies", "insertCell"): replace("sqlite3.c", "memmove(pIns+2, pIns,", "if (i != pPage->nCell) {}",
                                            "skip the move when the cell goes last"),
    ("one-way-test", "lengthFunc"): replace("sqlite3.c", "z0 = z;\n      while( (c = *z)!=0 ){",
                                            "z0 = z; while (*(const signed char*)z > 0) ++z; while ((c = *z) != 0) {",
                                            "pass over ASCII with one test, before the loop that has two"),
    ("saved-registers", "sqlite3ExprDeleteNN"): short_path("sqlite3.c", "sqlite3ExprDeleteNN", """
        if (!(p->flags & (EP_TokenOnly | EP_Leaf))) REST;
        else if (!(p->flags & EP_Static)) sqlite3DbNNFreeNN(db, p);""", "free a leaf at once"),
    ("saved-registers", "vdbeCompareMemString"): short_path("sqlite3.c", "vdbeCompareMemString", """
        if (pMem1->enc != pColl->enc) return REST;
        return pColl->xCmp(pColl->pUser, pMem1->n, pMem1->z, pMem2->n, pMem2->z);""",
                                                            "move the change of encoding out"),
    ("saved-registers", "sqlite3LeaveMutexAndCloseZombie"): short_path(
        "sqlite3.c", "sqlite3LeaveMutexAndCloseZombie",
        "if (db->eOpenState == SQLITE_STATE_ZOMBIE) REST; else sqlite3_mutex_leave(db->mutex);",
        "move the closing out"),
    **{("tiny-function", name): inline("sqlite3.c", name) for name in SQLITE_TINY},
}

CTAGS: Edits = {
    ("small-reads", "iFileGetc"): replace("read.c", "readnext:\n\tc = getc", "{}_unlocked", "use `getc_unlocked`"),
    ("small-writes", "catFile"): replace("sort.c", "putchar (c)", "putchar_unlocked(c)", "use `putchar_unlocked`"),
    ("small-reads", "catFile"): replace("sort.c", "c = getc", "{}_unlocked", "use `getc_unlocked`"),
    ("tiny-function", "skipToNonWhite"): replace("c.c", "if (isspace (c))\n\t\t\tfound",
                                                 "if (c == ' ' || isspace(c)) found",
                                                 "test for a space before calling `isspace`"),
    ("plt-stubs", "iFileGetc"): NO_PLT,
    ("small-writes", "writeSourceLine"): replace("entry.c", "\t\t}\n\t\tputc", "{}_unlocked", "use `putc_unlocked`"),
    ("test-order", "cppGetc"): replace("get.c", "process:\n", "{} if (__builtin_expect(c != ' ', 0))",
                                       "test for a space before the `switch`"),
}


def letters_first(sources: Sources) -> None:
    is_letter = "if (__builtin_expect(c >= 'a' && c <= 'z', 1))"
    sources.change("generate.c", r"switch \(c\) \{\s*case '<' :  return", lambda old: f"{is_letter} return 0; {old[0]}")
    sources.change("generate.c", r"switch \(c\) \{\s*case 0:", lambda old: f"{is_letter} Qchar(c, f); else {old[0]}")


DISCOUNT: Edits = {
    ("saved-registers", "Qchar"): short_path("generate.c", "Qchar", """
        Cstring* const text = f->Q.size == 0 ? 0 : &f->Q.text[f->Q.size - 1].b_text;
        if (text && text->size < text->alloc) text->text[text->size++] = c; else REST;""",
                                             "append at once where there is room"),
    ("small-reads", "populate"): replace("mkdio.c", "(*getc)(ctx)",
                                         "getc == (getc_func)fgetc ? getc_unlocked((FILE*)ctx) : {}",
                                         "use `getc_unlocked` for files"),
    ("tiny-function", "populate"): replace("mkdio.c", "isprint(c) ||", "(c >= ' ' && c <= '~') || {}",
                                           "test for ASCII before calling `isprint`"),
    ("test-order", "text"): Edit("test for a small letter before the two switches", letters_first),
    ("plt-stubs", "populate"): NO_PLT,
    ("saved-registers", "cputc"): short_path("generate.c", "cputc",
                                             "if (c == '&' || c == '<' || c == '>') REST; else Qchar(c, f);",
                                             "move the three escapes out"),
}
