import { format } from "@store/money";

export const label = (name: string, cents: number) => `${name}: ${format(cents)}`;
