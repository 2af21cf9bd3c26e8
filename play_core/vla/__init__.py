"""An outside vision-language-action policy, on a server that speaks openpi's protocol."""
