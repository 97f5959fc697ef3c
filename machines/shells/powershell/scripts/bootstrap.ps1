# The only script that travels on a command line. The first line of input is the agent, in base64.
$ProgressPreference = 'SilentlyContinue'
$Requests = [IO.StreamReader]::new([Console]::OpenStandardInput(), [Text.Encoding]::ASCII, $false, 65536)
. ([ScriptBlock]::Create([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($Requests.ReadLine()))))
