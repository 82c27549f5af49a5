" ibscript's decoder files.
if exists("b:current_syntax")
  finish
endif

" A dotted name is one word, so that mad.size holds no keyword.
syntax iskeyword @,48-57,_,.

" Of two matches at one place, the later wins.
syntax match decKeyword "\<\%(alias\|as\|at\|bit\|blank\|build\|const\|contains\|default\|display\|each\|else\|enum\|extern\|flags\|header\|if\|let\|level\|mask\|pad\|paired\|require\|size\|transaction\|until\|when\)\>"
syntax match decType "\<\%(address\|bool\|bytes\|duration\|gid\|guid\|ipv4\|ipv6\|mac\|rest\|text\)\>"
syntax match decOperator "\<\%(and\|contains\|eq\|ge\|gt\|in\|le\|lt\|matches\|ne\|not\|or\)\>"
syntax match decConstant "\<\%(False\|True\|false\|remaining\|true\)\>"
syntax match decDisplay "\<\%(ascii\|bin\|blue\|collapse\|color\|cyan\|dec\|expand\|gray\|green\|hex\|hide\|inline\|label\|magenta\|none\|raw\|red\|show\|summary\|unit\|varies\|yellow\)\>" contained
syntax match decInteger "\<[ui]\d\+\%(le\)\=\>"
syntax match decNumber "\<\d\k*"
" A field may have a keyword's name.
syntax match decField "^\s\+\%(\%(at\|if\|let\|require\)\>\)\@!\h\w*\ze\s\+\h"
syntax match decComment "#.*" contains=@Spell
syntax match decEscape "\\." contained
syntax region decString start=+\%(\<x\)\=\z(["']\)+ skip=+\\.+ end=+\z1+ oneline contains=decEscape
syntax region decDisplayBlock matchgroup=decKeyword start="^display\>\ze.*{\s*\%(#.*\)\=$" matchgroup=NONE end="^}"
      \ contains=decDisplay,decKeyword,decOperator,decConstant,decNumber,decComment,decString
syntax sync minlines=200

highlight default link decKeyword Keyword
highlight default link decType Type
highlight default link decInteger Type
highlight default link decOperator Operator
highlight default link decConstant Constant
highlight default link decDisplay Special
highlight default link decNumber Number
highlight default link decComment Comment
highlight default link decEscape SpecialChar
highlight default link decString String

let b:current_syntax = "ibscriptdec"
