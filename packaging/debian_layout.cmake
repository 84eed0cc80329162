# CPack runs this on the staged files of the .deb, to put them where Debian expects them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip -9 --no-name ${share}/man/man1/whittle.1 COMMAND_ERROR_IS_FATAL ANY)
