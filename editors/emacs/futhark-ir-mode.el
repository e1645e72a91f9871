;;; futhark-ir-mode.el --- Edit the core IR of the Futhark compiler  -*- lexical-binding: t -*-

;;; Commentary:

;; A major mode for dumps, and the entry that lets Eglot start `futhark-ir lsp' in it.

;;; Code:

(defvar futhark-ir-mode-syntax-table
  (let ((table (make-syntax-table)))
    (modify-syntax-entry ?- "_ 12" table)
    (modify-syntax-entry ?\n ">" table)
    (modify-syntax-entry ?' "_" table)
    table))

(defvar futhark-ir-font-lock-keywords
  `((,(regexp-opt '("let" "in" "fun" "entry" "type" "types" "name_source" "apply" "with"
                    "if" "then" "else" "match" "case" "default" "loop" "for" "while" "do")
                  'symbols)
     . font-lock-keyword-face)
    (,(regexp-opt '("bool" "unit" "mem" "acc" "i8" "i16" "i32" "i64" "f16" "f32" "f64") 'symbols)
     . font-lock-type-face)))

;;;###autoload
(define-derived-mode futhark-ir-mode prog-mode "Futhark IR"
  "Major mode for the dumps that `futhark dev' prints."
  (setq-local comment-start "-- ")
  (setq-local indent-tabs-mode nil)
  (setq-local font-lock-defaults '(futhark-ir-font-lock-keywords)))

;;;###autoload
(add-to-list 'auto-mode-alist
             '("\\.fut_\\(?:soacs\\|\\(?:seq\\|mc\\|gpu\\)\\(?:_mem\\)?\\)\\'" . futhark-ir-mode))

(defvar eglot-server-programs)
(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs '(futhark-ir-mode "futhark-ir" "lsp")))

(provide 'futhark-ir-mode)

;;; futhark-ir-mode.el ends here
