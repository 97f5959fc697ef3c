# Part of the runner: reads from a script's syntax what it does about a command that fails. That is the command's fate:
#   handled  the script decides what follows
#   seen     it looks, but only to print the code or to single out some, which are added to the site's `excused`
#   last     nothing, and no command comes after it
#   middle   nothing
# Types are compared by name, since 5.1 lacks some. The site's `signs` are the variables that would tell of its failure.
function Get-CheckrideFate($Node, [hashtable] $Site, [int] $Depth = 0) {
    $isFollowed = $isOperand = $isSeen = $false
    for (; $Node.Parent; $Node = $Node.Parent) {
        $outer = $Node.Parent
        switch -Regex ($outer.GetType().Name) {
            '^IfStatement' { if ($Node -in $outer.Clauses.Item1) { return 'handled' } }
            '^(While|DoWhile|DoUntil|For)Statement|^Ternary' { if ($Node -eq $outer.Condition) { return 'handled' } }
            '^(While|DoWhile|DoUntil|For|ForEach)Statement' {
                if (-not $isFollowed -and $Node -eq $outer.Body -and (Find-CheckrideLooks $outer.Condition $Site)) { return 'handled' }
                $isFollowed = $true
            }
            '^PipelineChain' {
                if ($Node -ne $outer.LhsPipelineChain) { break }
                # As in sh, a script that ends in `a && b` has the code of a.
                if ($outer.Operator -eq 'AndAnd' -and (Get-CheckrideFate $outer $Site $Depth) -in 'last', 'seen') { return 'seen' }
                return 'handled'
            }
            '^(StatementBlock|NamedBlock)' {
                for ($at = $outer.Statements.IndexOf($Node) + 1; -not $isFollowed -and $at -lt $outer.Statements.Count; $at++) {
                    $look = Get-CheckrideLook $outer.Statements[$at] $Site
                    if ($look -eq 'handled') { return $look }
                    if ($look) { $isSeen = $true } else { $isFollowed = $true }
                }
            }
            '^(Paren|Sub|Array)Expression' { $isOperand = $true }
            # ForEach-Object runs its block again, and a program replaces the code of one in its arguments.
            '^CommandAst|^InvokeMember' {
                $isRepeated = $Node -is [Management.Automation.Language.ScriptBlockExpressionAst] -and $Node -notin @($outer.CommandElements)[0]
                if ($isRepeated -or ($outer.CommandElements -and (Test-CheckrideProgram $outer))) { $isFollowed = $true }
            }
            '^FunctionDefinition' {
                $calls = @($Checkride.commands.Where({ $_.GetCommandName() -eq $outer.Name }))
                if ($isFollowed -or $Depth -gt 3) { $calls = @() }
                $fates = [Collections.Generic.HashSet[string]]::new()
                foreach ($call in $calls) { [void]$fates.Add((Get-CheckrideFate $call $Site ($Depth + 1))) }
                if ($fates.Count -eq 1 -and -not $isSeen) { return @($fates)[0] }
                if ($isSeen) { return 'seen' } else { return 'middle' }
            }
        }
    }
    if ($isSeen) { 'seen' } elseif ($isFollowed -or $isOperand) { 'middle' } else { 'last' }
}

# What one statement does about the command before it: handled, seen or nothing.
function Get-CheckrideLook($Statement, [hashtable] $Site) {
    $looks = @(Find-CheckrideLooks $Statement $Site)
    if ($looks.Count -eq 0 -and $Statement.PipelineElements.Count -eq 1 -and $Statement.PipelineElements[0].CommandElements) {
        # It may call a function of the script's own that begins by looking.
        $helper = $Checkride.functions["$($Statement.PipelineElements[0].GetCommandName())"]
        if ($helper.Body.EndBlock.Statements) { $looks = @(Find-CheckrideLooks $helper.Body.EndBlock.Statements[0] $Site) }
    }
    foreach ($look in $looks) {
        if ($look.Parent -is [Management.Automation.Language.ExpandableStringExpressionAst]) { continue }
        $test, $choice = $look.Parent, $look.Parent.Parent.Parent.Parent
        $isOneCode = $test.Operator -eq 'Ieq' -and $test.Right.Value -is [int] -and $test.Right.Value -ne 0
        if (-not $isOneCode -or $choice -isnot [Management.Automation.Language.IfStatementAst] -or $choice.ElseClause) { return 'handled' }
        $Site.excused += $test.Right.Value
    }
    if ($looks.Count -gt 0) { 'seen' }
}

# Where a statement reads the site's signs, leaving out the blocks within it, which tell of their own commands.
function Find-CheckrideLooks($Statement, [hashtable] $Site) {
    if (-not $Statement -or $Statement -is [Management.Automation.Language.FunctionDefinitionAst]) { return }
    foreach ($variable in $Statement.FindAll({ $args[0] -is [Management.Automation.Language.VariableExpressionAst] }, $false)) {
        if (($variable.VariablePath.UserPath -replace '^global:') -notin $Site.signs) { continue }
        if ($variable.Parent -is [Management.Automation.Language.AssignmentStatementAst]) { continue }
        for ($node = $variable; $node -ne $Statement; $node = $node.Parent) {
            if ($node -is [Management.Automation.Language.StatementBlockAst] -and $node.Parent -isnot [Management.Automation.Language.ExpressionAst]) { break }
        }
        if ($node -eq $Statement) { $variable }
    }
}
