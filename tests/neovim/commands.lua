-- The lenses and the :FutharkIr commands.
local driver = require('driver')
local PROGRAM = driver.PROGRAM

local function compare_with(text)
  vim.cmd('FutharkIrCompare ' .. vim.fn.fnameescape(driver.write('other.fut_soacs', text)))
end

return {
  ['asks for input and runs from a lens'] = function()
    driver.open(PROGRAM)
    vim.ui.input = function(question, answer)
      driver.contains(question.prompt, 'x: i32')
      answer('5')
    end
    driver.click_lens('Run')
    driver.expect_notification('[15i32, 5i32]')
  end,

  ['profiles from a lens'] = function()
    driver.open(PROGRAM)
    vim.ui.input = function(_, answer)
      answer('5')
    end
    driver.click_lens('Profile')
    driver.eventually(function()
      driver.contains(vim.fn.getline(2), 'not times on a GPU')
    end)
  end,

  ['builds from a lens'] = function()
    driver.open(PROGRAM)
    driver.click_lens('Build')
    driver.expect_notification('Built ' .. vim.fn.expand('%:p:r'))
  end,

  ['lists references from a lens'] = function()
    driver.open(PROGRAM)
    driver.click_lens('1 reference')
    driver.contains(vim.fn.getqflist()[1].text, 'apply triple')
  end,

  ['shows the optimised program'] = function()
    driver.open(PROGRAM)
    vim.cmd.FutharkIrOptimised()
    driver.eventually(function()
      driver.equal(vim.bo.modifiable, false)
    end)
    assert(driver.text():find('entry_main.*mul32'), driver.text())
  end,

  ['overrides the representation'] = function()
    driver.open(PROGRAM)
    vim.cmd.FutharkIrRepresentation()
    driver.expect_notification('soacs (extension)')
    vim.cmd.FutharkIrRepresentation('seq')
    driver.expect_notification('seq (override)')
  end,

  ['compares two dumps'] = function()
    driver.open(PROGRAM)
    local retagged = PROGRAM:gsub('_(%d)', '_10%1'):gsub('{9}', '{109}')
    compare_with(retagged)
    driver.expect_notification('No difference')
    compare_with((retagged:gsub('mul32', 'add32')))
    driver.eventually(function()
      assert(vim.wo.diff)
    end)
    local old, new = unpack(vim.tbl_map(driver.text, vim.fn.tabpagebuflist()))
    driver.contains(old, 'mul32')
    driver.equal(new, (old:gsub('mul32', 'add32')))
  end,

  ['shows the IR of a line of Futhark'] = function()
    -- Like the real one, it names the source by the path that it was given.
    local script = '#!/bin/sh\nfor source; do :; done\nsed "s|pair.fut|$source|" <<\'END\'\n'
    local compiler = driver.write('futhark', script .. PROGRAM .. 'END')
    vim.fn.setfperm(compiler, 'rwx------')
    driver.open(PROGRAM)
    driver.client():notify('workspace/didChangeConfiguration', { settings = { futharkPath = compiler } })
    driver.edit('pair.fut', 'entry main (x: i32) =\n  replicate 2 x\n  with [0] = 3 * x\n')
    driver.move_to('$0with')
    vim.cmd.FutharkIrShow()
    driver.eventually(function()
      driver.equal(vim.bo.filetype, 'futhark_ir')
    end)
    driver.equal(vim.fn.winnr('$'), 2)
    driver.contains(table.concat(vim.fn.getline('.', vim.fn.line('.') + 1)), 'let {both_6')
  end,
}
