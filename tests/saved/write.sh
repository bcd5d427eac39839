#!/bin/sh
# Saves fits of the simulated wages.csv into a folder named after the installed release.
# Every later release must open them whole, so never rewrite a folder that exists.
set -eu
cd "$(dirname "$0")"
release=$(olscli --version | awk '{print $NF}')
mkdir "$release"
data=../../sample_data/wages.csv
save() { name=$1; command=$2; shift 2; olscli "$command" "$data" "$@" -o "$release/$name.json"; }

save effects fit -f 'log(wage) ~ educ + exper^2 | firm' --cluster firm --weights hours
save tests fit -f 'wage ~ educ*female + region' --robust --test 'educ = 0' --vcov --standardize
save years fit -f 'wage ~ educ + C(year)' --se hac --lags 2 --where 'female == 1'
save origin fit -f 'wage ~ 0 + educ + I(2*educ)'
save groups fit -f 'wage ~ exper' --by region --by female --where 'educ > 17'
save forms compare --y wage --x educ --forms
save instrument fit -f 'log(wage) ~ exper | year | educ ~ tenure + hours' --cluster firm
save outcomes fit --y wage --y hours --x educ --estimate '10*educ'
save few fit -f 'wage ~ educ' --cluster firm --se cr2
save bootstrap fit -f 'wage ~ educ' --cluster firm --bootstrap 999 --seed 1
