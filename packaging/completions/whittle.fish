# Tab completion for whittle in fish. `whittle complete` works out the answers.

function __whittle_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -l answer ($program complete -- $words[2..] "$typed" 2>/dev/null)
    if string match --quiet 'command *' -- $answer[1]
        set -l theirs $words[(contains --index -- -- $words)..]
        complete --do-complete=(string join ' ' -- (string escape -- $theirs[2..]) "$typed")
        return
    end
    string join \n -- $answer[2..]
    if test "$answer[1]" = files
        # fish lists the files when asked to complete a command that it does not know.
        complete --do-complete="__whittle_any_file $typed"
    end
end

complete --command whittle --no-files --arguments '(__whittle_complete)'
