vim.bo.commentstring = '-- %s'
vim.bo.comments = ':--'
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
-- Names such as +_res_5 and x'_7 are one word.
vim.opt_local.iskeyword:append({ "'", '+' })

vim.b.undo_ftplugin = 'setlocal commentstring< comments< expandtab< shiftwidth< iskeyword<'
