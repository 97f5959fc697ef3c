# Runs the helper against objects with the members that VirtualBox's API documents. Effects go to standard error.
param([string] $Helper)

class Devices {
    [bool] $AbsoluteSupported = $true
    [int] PutScancodes([int[]] $codes) { [Console]::Error.WriteLine("keys $codes"); return $codes.Length }
    [string] GetRegister([int] $cpu, [string] $name) { [Console]::Error.WriteLine("register $cpu $name"); return '0x0' }
    [string] GetStats([string] $pattern, [bool] $withDescriptions) { return '<Statistics/>' }
    [string] Info([string] $name, [string] $arguments) { throw "no item $name" }
    [void] PutMouseEventAbsolute([int] $x, [int] $y, [int] $dz, [int] $dw, [int] $buttons) {
        [Console]::Error.WriteLine("mouse $x $y $dz $dw $buttons")
    }
    [void] GetScreenResolution([int] $id, [ref] $width, [ref] $height, [ref] $depth, [ref] $x, [ref] $y, [ref] $status) {
        if ($id -eq 0) { $width.Value = 640; $height.Value = 480; $x.Value = 100; $status.Value = 1 }
    }
    [byte[]] TakeScreenShotToArray([int] $id, [int] $width, [int] $height, [int] $format) { return [byte[]] (1, 2, 3) }
}

class Session {
    [int] $State = 1
    $Console
    [void] UnlockMachine() { $this.State = 1; [Console]::Error.WriteLine('unlock') }
}

class Box {
    [string] $Version = '7.2.0'
    [int] $SessionPID = 42
    [string] $Found
    [Box] FindMachine([string] $id) { $this.Found = $id; return $this }
    [string] GetGuestPropertyValue([string] $name) { return '3' }
    [void] LockMachine([Session] $session, [int] $type) {
        $devices = [Devices]::new()
        $session.Console = @{ Keyboard = $devices; Mouse = $devices; Display = $devices; Debugger = $devices }
        $session.State = 2
        [Console]::Error.WriteLine("lock $($this.Found) $type")
    }
}

function New-Object([string] $ComObject) { @{ VirtualBox = [Box]::new(); Session = [Session]::new() } }

& $Helper the-vm
