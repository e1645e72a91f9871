---@type vim.lsp.Config
return {
  cmd = { 'futhark-ir', 'lsp' },
  filetypes = { 'futhark_ir' },
  commands = require('futhark-ir.lenses'),
  on_attach = function(_, buffer)
    vim.lsp.codelens.enable(true, { bufnr = buffer })
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end,
}
