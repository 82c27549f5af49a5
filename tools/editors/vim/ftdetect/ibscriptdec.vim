autocmd BufNewFile,BufRead *.dec set filetype=ibscriptdec
