-- What Neovim's own LSP client makes of the server.
local driver = require('driver')
local PROGRAM = driver.PROGRAM

local function error_places()
  return vim.tbl_map(function(found)
    return { found.lnum, found.col }
  end, vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR }))
end

local function expect_errors(places)
  driver.eventually(function()
    driver.equal(error_places(), places)
  end)
end

local function expect_highlight(target, group)
  driver.move_to(target)
  driver.eventually(function()
    vim.cmd.redraw()
    driver.contains(vim.inspect(vim.inspect_pos().semantic_tokens), group)
  end)
  assert(next(vim.api.nvim_get_hl(0, { name = group, link = false })), group .. ' has no style')
end

return {
  ['knows the extension of every representation'] = function()
    for _, name in ipairs({ 'soacs', 'seq', 'mc', 'gpu', 'seq_mem', 'mc_mem', 'gpu_mem' }) do
      driver.equal(vim.filetype.match({ filename = 'a.fut_' .. name }), 'futhark_ir')
    end
  end,

  ['shows an error until it is mended'] = function()
    driver.open(PROGRAM:gsub('3i32', 'true'))
    expect_errors({ { 3, 37 } })
    driver.move_to('$0true')
    vim.cmd('normal! cw3i32')
    expect_errors({})
  end,

  ['hovers'] = function()
    driver.open(PROGRAM)
    driver.move_to('in {$0both_6}')
    vim.lsp.buf.hover()
    driver.eventually(function()
      driver.contains(driver.text(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview)), 'both_6 : [2i64]i32')
    end)
  end,

  ['completes the variables in scope'] = function()
    driver.open(PROGRAM)
    driver.move_to('[0i64] = $0big_5')
    local list = driver.request('textDocument/completion')
    local labels = vim.tbl_map(function(item)
      return item.label
    end, list.items or list)
    assert(vim.list_contains(labels, 'x_3') and not vim.list_contains(labels, 'x_1'), vim.inspect(labels))
  end,

  ['renames'] = function()
    driver.open(PROGRAM)
    driver.move_to('{$0big_5')
    vim.lsp.buf.rename('größer')
    driver.expect_text((PROGRAM:gsub('big_5', 'größer_5')))
  end,

  ['applies a quick fix'] = function()
    driver.open(PROGRAM:gsub('tripled_2 : i32', 'tripled_2 : bool'))
    local found = driver.eventually(function()
      return assert(error_places()[1])
    end)
    vim.api.nvim_win_set_cursor(0, { found[1] + 1, found[2] })
    vim.lsp.buf.code_action({
      apply = true,
      filter = function(action)
        return action.kind == 'quickfix' and action.title:find('i32') ~= nil
      end,
    })
    driver.expect_text(PROGRAM)
  end,

  ['lists symbols'] = function()
    driver.open(PROGRAM)
    local symbols
    vim.lsp.buf.document_symbol({
      on_list = function(list)
        symbols = vim.inspect(list.items)
      end,
    })
    driver.eventually(function()
      driver.contains(symbols, '[Function] triple')
    end)
  end,

  ['highlights consumption and provenance, in any colour scheme'] = function()
    vim.cmd.colorscheme('habamax')
    driver.open(PROGRAM)
    expect_highlight('$0pair_4 with', '@lsp.mod.consumed.futhark_ir')
    expect_highlight('$0pair.fut:2', '@lsp.mod.provenance.futhark_ir')
  end,
}
