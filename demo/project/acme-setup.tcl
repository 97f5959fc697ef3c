# A graphical installer for the practice VM. Show it with: sudo desktop wish acme-setup.tcl
# It writes what was chosen to /etc/acme.conf. Its licence key is any text of the form ACME-1234-5678.
font configure TkDefaultFont -family {DejaVu Sans} -size -15
font configure TkTextFont -family {DejaVu Sans} -size -15
tk_setPalette background #f0f0f0
wm geometry . [winfo screenwidth .]x[winfo screenheight .]+0+0
. configure -background #35607f -cursor left_ptr

array set choice {accepted 0 key {} project {} edition Standard}
place [frame .w -borderwidth 1 -relief solid] -relx 0.5 -rely 0.5 -anchor center -width 640 -height 420
pack [label .w.title -font {{DejaVu Sans} -24 bold} -anchor w -padx 24 -pady 18 -background #14304a -foreground white] -fill x
pack [frame .w.buttons -padx 16 -pady 16] -side bottom -fill x

# Starts a page. `buttons` holds a label and a command for each, from right to left.
proc page {title buttons} {
  .w.title configure -text $title
  destroy .w.page {*}[winfo children .w.buttons]
  pack [frame .w.page -padx 24 -pady 16] -fill both -expand 1
  foreach {label command} $buttons {
    pack [button .w.buttons.[string tolower $label] -text $label -width 8 -command $command] -side right -padx 8
  }
}

proc add {widget name args} {
  pack [$widget .w.page.$name {*}$args] -anchor w -pady 6
  return .w.page.$name
}

proc say {name text} {
  add label $name -text $text -justify left -wraplength 580
}

# No window manager runs, so nothing else hands the keyboard to a field.
proc field {name prompt next args} {
  say ${name}prompt $prompt
  set entry [add entry $name -textvariable choice($name) -width 36 -background white {*}$args]
  bind $entry <Return> $next
  bind $entry <Control-a> {%W selection range 0 end; break}
  bind $entry <Button-1> {focus -force %W}
  focus -force $entry
}

proc welcome {} {
  page {Acme Setup} {Cancel exit Next licence}
  say intro {This wizard installs Acme 2.0 on this computer.}
  say hint {Click Next to continue.}
}

proc licence {} {
  page {Licence agreement} {Cancel exit Next accept Back welcome}
  say terms {Acme exists only for practice. You may install it as often as you like.}
  add checkbutton accepted -text {I accept the terms} -variable choice(accepted)
  add label problem -foreground #b00020
}

proc accept {} {
  if {$::choice(accepted)} key else {.w.page.problem configure -text {You must accept before you can go on.}}
}

proc key {} {
  page {Product key} {Cancel exit Next verify Back licence}
  field key {Enter the key from your receipt:} verify -show *
  add label problem -foreground #b00020
}

proc verify {} {
  if {[regexp {^ACME-\d{4}-\d{4}$} $::choice(key)]} options else {
    .w.page.problem configure -text {That key is not valid.}
  }
}

proc options {} {
  page {Choose your options} {Cancel exit Install install Back key}
  field project {Name of your first project:} install
  foreach edition {Standard Professional} {
    add radiobutton [string tolower $edition] -text $edition -value $edition -variable choice(edition)
  }
}

proc install {} {
  page {Copying files} {}
  add ttk::progressbar bar -length 580 -maximum 10
  advance 1
}

proc advance {part} {
  .w.page.bar configure -value $part
  if {$part < 10} {return [after 150 advance [incr part]]}
  set file [open /etc/acme.conf w]
  foreach name {project edition} {puts $file "$name=$::choice($name)"}
  close $file
  page {Setup is complete} {Finish launch}
  say done {Acme was installed successfully.}
}

proc launch {} {
  page {Welcome to Acme} {Quit exit}
  say project "Project: $::choice(project)"
  say edition "Edition: $::choice(edition)"
}

welcome
