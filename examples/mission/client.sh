#!/bin/sh
# Usage: client.sh ADDRESS. Prints the token of the server there.
exec busybox wget -q -O - "http://$1:8080/token"
