" What can be told from a word alone. The server's semantic tokens colour the names.
if exists('b:current_syntax')
  finish
endif

syntax keyword futharkIrKeyword let in fun entry type types name_source apply return returns with to
syntax keyword futharkIrKeyword if then else match case default loop for while do
syntax keyword futharkIrType bool unit mem acc i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64
syntax keyword futharkIrBoolean true false
syntax match futharkIrNumber /\<\d[0-9.e+-]*\%([iuf]\d\+\)\?\>/
syntax match futharkIrString /"\%([^"\\]\|\\.\)*"/
syntax match futharkIrComment /--.*/ contains=@Spell

highlight default link futharkIrKeyword Keyword
highlight default link futharkIrType Type
highlight default link futharkIrBoolean Boolean
highlight default link futharkIrNumber Number
highlight default link futharkIrString String
highlight default link futharkIrComment Comment

let b:current_syntax = 'futhark_ir'
