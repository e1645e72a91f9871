local REPRESENTATIONS = { 'soacs', 'seq', 'mc', 'gpu', 'seq_mem', 'mc_mem', 'gpu_mem' }
local PIPELINES = { 'soacs', 'standard', 'seq', 'seq-mem', 'mc', 'mc-mem', 'gpu', 'gpu-mem' }

for _, representation in ipairs(REPRESENTATIONS) do
  vim.filetype.add({ extension = { ['fut_' .. representation] = 'futhark_ir' } })
end

vim.lsp.enable('futhark_ir')

local function define_highlights()
  for modifier, style in pairs({
    consumed = { underline = true },
    size = { italic = true },
    certificate = { link = 'Special' },
    memory = { link = 'Type' },
    provenance = { link = 'NonText' },
  }) do
    style.default = true
    vim.api.nvim_set_hl(0, ('@lsp.mod.%s.futhark_ir'):format(modifier), style)
  end
end

define_highlights()
-- Loading a colour scheme clears them.
vim.api.nvim_create_autocmd('ColorScheme', {
  group = vim.api.nvim_create_augroup('futhark_ir', {}),
  callback = define_highlights,
})

---@param words string[]
---@return fun(lead: string): string[]
local function one_of(words)
  return function(lead)
    return vim.tbl_filter(function(word)
      return vim.startswith(word, lead)
    end, words)
  end
end

vim.api.nvim_create_user_command('FutharkIrShow', function(call)
  require('futhark-ir.commands').show_ir(call.fargs[1] or 'standard')
end, { nargs = '?', complete = one_of(PIPELINES), desc = 'Show the IR of this line of a .fut file' })

vim.api.nvim_create_user_command('FutharkIrCompare', function(call)
  require('futhark-ir.commands').compare(call.fargs[1])
end, { nargs = 1, complete = 'file', desc = 'Compare this dump with another, ignoring tags' })

vim.api.nvim_create_user_command('FutharkIrOptimised', function()
  require('futhark-ir.commands').show_optimised()
end, { desc = 'Show the optimised IR of this dump' })

vim.api.nvim_create_user_command('FutharkIrRepresentation', function(call)
  require('futhark-ir.commands').representation(call.fargs[1])
end, {
  nargs = '?',
  complete = one_of({ 'auto', unpack(REPRESENTATIONS) }),
  desc = 'Show or override the representation of this dump',
})
