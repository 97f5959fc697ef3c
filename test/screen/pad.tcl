# Writes down what reaches it: typed text in /tmp/typed, and each pointer event in /tmp/events.
font configure TkDefaultFont -family {DejaVu Sans} -size -13
wm geometry . [winfo screenwidth .]x[winfo screenheight .]+0+0
. configure -background #f0f0f0 -cursor left_ptr

proc journal {path} {
  set file [open $path a]
  fconfigure $file -encoding utf-8 -buffering none
  file attributes $path -permissions 0666
  return $file
}
set typed [journal /tmp/typed]
set events [journal /tmp/events]
set down {}

bind all <Tab> {}
bind all <KeyPress> {
  dict set down %k 1
  puts -nonewline $typed [string map {\r \n} %A]
}
bind all <KeyRelease> {dict unset down %k}
# A composed letter arrives as a press of key 0, which has no release.
bind all <KeyPress-F12> {puts $events "down [dict size [dict remove $down %k 0]]"}
bind all <KeyPress-F11> {destroy .ready}
bind all <ButtonPress> {puts $events "press %b %X %Y [expr {%s & 13}]"}
bind all <ButtonRelease> {puts $events "release %b %X %Y"}
bind all <Triple-1> {puts $events triple}
bind all <Double-1> {puts $events double}

place [label .ready -text {Pad is ready} -background #101828 -foreground #e0e0e0 -padx 20 -pady 10] -x 20 -y 20
place [label .status -text {Status: Uninstalled, version 12.0.1} -background #f0f0f0] -x 20 -y 80
foreach {name y} {Printer 140 Scanner 200} {
  place [label .label$name -text $name -background #f0f0f0] -x 20 -y [expr {$y + 6}]
  place [button .remove$name -text Remove -command [list puts $events "removed $name"]] -x 140 -y $y
}
place [canvas .icon -width 40 -height 40 -background white -highlightthickness 0] -x 400 -y 140
.icon create oval 4 4 36 36 -fill #d03020
.icon create line 4 4 36 36 -width 3 -fill #2030d0
focus -force .
