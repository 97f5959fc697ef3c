# Windows PowerShell would otherwise throw at a program's first line of standard error.
$ErrorActionPreference = 'Continue'
$mode = $env:CHECKRIDE_SHUTDOWN
shutdown.exe $mode /f /t 0 /d p:4:1
# 1190: one is scheduled for later. 1115: one is under way.
if ($LASTEXITCODE -eq 1190) {
    shutdown.exe /a
    shutdown.exe $mode /f /t 0 /d p:4:1
}
if ($LASTEXITCODE -eq 1115) { exit 0 }
